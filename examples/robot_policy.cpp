// A control loop at 50 Hz: a recurrent policy holds a simulated pendulum upright. The class is all
// that C++ needs around the C API.
//
//     build/examples/robot_policy tests/docs/samples/policy.pt
#include <wick.h>

#include <cmath>
#include <cstdio>
#include <memory>
#include <stdexcept>

class Policy {
  public:
    explicit Policy(const char *path) {
        const int64_t sizes[] = {1, 1};
        check(cx ? wick_load(cx.get(), path, &model) : WICK_ENOMEM);
        check(wick_tensor_wrap(cx.get(), &observation, WICK_F32, 2, sizes, &input));
        check(wick_prepare(cx.get(), model, "forward", 1, &input, nullptr));
    }
    // `input` points into this object, so it stays where it is.
    Policy(const Policy &) = delete;
    Policy &operator=(const Policy &) = delete;

    // Allocates nothing and takes no lock, so it can run on a real-time thread.
    float torque_for(float angle) {
        wick_value action{};
        wick_view view{};
        observation = angle;
        check(wick_call(cx.get(), model, "forward", 1, &input, &action));
        wick_status status = wick_tensor_read(cx.get(), action, WICK_F32, &view);
        float torque = status ? 0 : *static_cast<const float *>(view.data);
        wick_release(cx.get(), action);
        check(status);
        return torque;
    }

    void forget_episode() { check(wick_reset(cx.get(), model)); }

  private:
    void check(wick_status status) const {
        if (status) throw std::runtime_error(wick_error(cx.get()));
    }

    float observation = 0;
    std::unique_ptr<wick_ctx, void (*)(wick_ctx *)> cx{wick_ctx_new(nullptr), wick_ctx_free};
    wick_value model{}, input{};
};

static void run_episode(Policy &policy, float angle) {
    const float period = 0.02f, gravity = 9.81f;
    float speed = 0;
    policy.forget_episode();
    for (int step = 0; step <= 100; step++) {
        if (step % 10 == 0) std::printf("%8.4f", angle);
        speed += (gravity * std::sin(angle) + policy.torque_for(angle)) * period;
        angle += speed * period;
    }
    std::printf("\n");
}

int main(int count, char **arguments) {
    if (count != 2) {
        std::fprintf(stderr, "usage: %s POLICY\n", arguments[0]);
        return 2;
    }
    try {
        Policy policy(arguments[1]);
        std::printf("The angle in radians, every 0.2 s:\n");
        for (float push : {0.3f, -0.4f}) run_episode(policy, push);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
