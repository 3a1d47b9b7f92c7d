/* What the thread team needs from the operating system. */
#ifndef WK_PLATFORM_THREADS_H
#define WK_PLATFORM_THREADS_H

#include <pthread.h>
#include <stdbool.h>

typedef struct wk_thread {
    pthread_t handle;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    long process; /* a forked child has no such thread, and copies of the rest that it can't use */
} wk_thread;

/* The thread receives no signals. Returns false if the system refuses. */
bool wk_thread_start(wk_thread *thread, void *(*run)(void *), void *argument);
void wk_thread_join(wk_thread *thread);

/* The thread itself sleeps until it is woken. A wake that came first is not lost. */
void wk_thread_sleep(wk_thread *thread);
void wk_thread_wake(wk_thread *thread);
/* Offers this core to whatever else is ready to run. */
void wk_thread_yield(void);

/* How many this process may run on. */
int wk_processor_count(void);

#endif
