/* Linux grants memory that it does not have, and kills the process that then touches it. */
#ifndef TC_ROOM_H
#define TC_ROOM_H

#include <stddef.h>

/* The bytes that the machine, and the container if there is one, can still give. `root` is the
 * folder that holds proc and sys. SIZE_MAX if neither tells. */
size_t tc_room_left(const char *root);

#endif
