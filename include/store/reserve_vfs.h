/* An SQLite VFS whose write-ahead log never gives its disk space back.
 *
 * Even a deletion writes to the log first. Where SQLite would truncate the log, this VFS keeps
 * RESERVE_VFS_BYTES of it and overwrites them with zeros, which SQLite reads as an empty log. So a
 * transaction of that size fits on a full disk, and no other writer can take the space. */
#pragma once

static constexpr int RESERVE_VFS_BYTES = 2 << 20;

/* Registers the VFS at the first call, and returns its name. */
const char *reserve_vfs_get_name(void);
