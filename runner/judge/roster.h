/* Every worker that is alive, so that an interrupted runner leaves none behind. For any thread. */
#ifndef TC_ROSTER_H
#define TC_ROSTER_H

#include <sys/types.h>

/* Between these, a worker may be started and added, and no other thread can end them all. */
void tc_roster_lock(void);
void tc_roster_unlock(void);
/* `leader` heads a process group, and connects through a socket in a folder of its own. */
void tc_roster_add(pid_t leader, const char *socket_path);
/* Before it is waited for, after which its number may be another's. */
void tc_roster_remove(pid_t leader);

/* Gives launchers `grace` seconds to end what they started, and kills the rest. For a runner that
 * is about to exit: any thread that then starts or stops a worker waits for ever. */
void tc_roster_end_all(double grace);

#endif
