#include "store/reserve_vfs.h"

#include <pthread.h>
#include <sqlite3.h>
#include <string.h>

static constexpr int BLOCK_BYTES = 64 << 10;

static sqlite3_vfs *default_vfs, reserve_vfs;

/* The default VFS's file is followed by this, whose `methods` it is given. */
typedef struct {
    sqlite3_io_methods methods; /* first, so that pMethods points to the whole struct */
    const sqlite3_io_methods *default_methods;
} log_methods_t;

static int truncate_log(sqlite3_file *file, sqlite3_int64 size)
{
    static const char zeros[BLOCK_BYTES];
    const sqlite3_io_methods *methods = ((const log_methods_t *)file->pMethods)->default_methods;
    sqlite3_int64 old_size = 0;
    int code = methods->xFileSize(file, &old_size);
    sqlite3_int64 new_size = size > RESERVE_VFS_BYTES ? size : RESERVE_VFS_BYTES;
    if (code == SQLITE_OK && old_size > new_size)
        code = methods->xTruncate(file, new_size);
    for (sqlite3_int64 offset = size; offset < new_size && code == SQLITE_OK;
         offset += BLOCK_BYTES) {
        char block[BLOCK_BYTES];
        int length = new_size - offset < BLOCK_BYTES ? (int)(new_size - offset) : BLOCK_BYTES;
        if (methods->xRead(file, block, length, offset) == SQLITE_OK &&
            memcmp(block, zeros, (size_t)length) == 0)
            continue;
        if (methods->xWrite(file, zeros, length, offset) != SQLITE_OK)
            return methods->xTruncate(file, offset); /* the disk has no space for the rest */
    }
    return code;
}

static int open_file(sqlite3_vfs *, const char *path, sqlite3_file *file, int flags, int *out_flags)
{
    int code = default_vfs->xOpen(default_vfs, path, file, flags, out_flags);
    if (code == SQLITE_OK && (flags & SQLITE_OPEN_WAL)) {
        log_methods_t *log = (log_methods_t *)((char *)file + default_vfs->szOsFile);
        *log = (log_methods_t){*file->pMethods, file->pMethods};
        log->methods.xTruncate = truncate_log;
        file->pMethods = &log->methods;
    }
    return code;
}

static void register_vfs(void)
{
    default_vfs = sqlite3_vfs_find(nullptr);
    reserve_vfs = *default_vfs;
    reserve_vfs.zName = "escapement-reserve";
    reserve_vfs.szOsFile += (int)sizeof(log_methods_t);
    reserve_vfs.xOpen = open_file;
    sqlite3_vfs_register(&reserve_vfs, false);
}

const char *reserve_vfs_get_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return reserve_vfs.zName;
}
