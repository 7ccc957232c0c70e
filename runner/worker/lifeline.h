#ifndef TC_LIFELINE_H
#define TC_LIFELINE_H

/* Sees to it that a hung backend does not outlive the runner at the other end of `socket`, even
 * one that is killed. */
void tc_die_with_runner(int socket);
/* Closes the socket, for a worker that is about to exit. */
void tc_leave_runner(int socket);

#endif
