#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "base/platform_threads.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

bool wk_thread_start(wk_thread *thread, void *(*run)(void *), void *argument) {
    *thread = (wk_thread){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .process = getpid()};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread->handle, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void wk_thread_join(wk_thread *thread) {
    if (thread->process != getpid()) return;
    pthread_join(thread->handle, NULL);
    pthread_cond_destroy(&thread->changed);
    pthread_mutex_destroy(&thread->lock);
}

void wk_thread_sleep(wk_thread *thread) {
    pthread_mutex_lock(&thread->lock);
    while (!thread->woken) pthread_cond_wait(&thread->changed, &thread->lock);
    thread->woken = false;
    pthread_mutex_unlock(&thread->lock);
}

void wk_thread_wake(wk_thread *thread) {
    if (thread->process != getpid()) return;
    pthread_mutex_lock(&thread->lock);
    thread->woken = true;
    pthread_mutex_unlock(&thread->lock);
    pthread_cond_signal(&thread->changed);
}

void wk_thread_yield(void) { sched_yield(); }

int wk_processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}
