// An LD_PRELOAD library that counts a process's file operations under one directory, and injects a fault into one.
//
// FAULT_UNDER  the directory
// FAULT_AT     the one-based index of the operation
// FAULT        Refuse: the operation fails with EACCES
//              FillDisk: a write is cut to half; operations that need disk space then fail with ENOSPC
//              Kill: a write is cut to half, and the process receives SIGKILL
//              Stop: the process receives SIGTERM
// FAULT_NOTE   the file to which the operation's name and path are written
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum action { PROCEED, FAIL, SHORT_WRITE };
enum space_usage { NO_ALLOCATION, ALLOCATES, ALLOCATES_PARTIALLY };

static atomic_long operation_count;

static int is_fault(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static enum action choose_action(const char *operation, const char *path, enum space_usage space_usage) {
    const char *directory = getenv("FAULT_UNDER");
    if (strncmp(path, directory, strlen(directory)) != 0) return PROCEED;
    // 0 for the operation FAULT_AT, negative before it and positive after it.
    long fault_offset = atomic_fetch_add(&operation_count, 1) + 1 - atol(getenv("FAULT_AT"));
    if (fault_offset == 0) {
        FILE *report_file = fopen(getenv("FAULT_NOTE"), "w");
        fprintf(report_file, "%s %s", operation, path);
        fclose(report_file);
        if (space_usage == ALLOCATES_PARTIALLY && (is_fault("FillDisk") || is_fault("Kill"))) return SHORT_WRITE;
    }
    if (fault_offset >= 0 && is_fault("Kill")) kill(getpid(), SIGKILL);
    if (fault_offset == 0 && is_fault("Stop")) kill(getpid(), SIGTERM);
    if (fault_offset == 0 && is_fault("Refuse")) return errno = EACCES, FAIL;
    if (fault_offset >= 0 && is_fault("FillDisk") && space_usage != NO_ALLOCATION) return errno = ENOSPC, FAIL;
    return PROCEED;
}

static enum action choose_fd_action(const char *operation, int fd, enum space_usage space_usage) {
    char link[32], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) < 0 ? PROCEED : choose_action(operation, path, space_usage);
}

#define INTERCEPT(type, name, action, parameters, arguments) \
    type name parameters { return action == FAIL ? -1 : REAL(name) arguments; }

INTERCEPT(ssize_t, read, choose_fd_action("read", fd, NO_ALLOCATION),
          (int fd, void *bytes, size_t count), (fd, bytes, count))
INTERCEPT(ssize_t, pread64, choose_fd_action("read", fd, NO_ALLOCATION),
          (int fd, void *bytes, size_t count, off64_t offset), (fd, bytes, count, offset))
INTERCEPT(ssize_t, writev, choose_fd_action("write", fd, ALLOCATES),
          (int fd, const struct iovec *buffers, int count), (fd, buffers, count))
INTERCEPT(ssize_t, pwrite64, choose_fd_action("write", fd, ALLOCATES),
          (int fd, const void *bytes, size_t count, off64_t offset), (fd, bytes, count, offset))
INTERCEPT(int, fsync, choose_fd_action("sync", fd, ALLOCATES), (int fd), (fd))
INTERCEPT(int, fchmod, choose_fd_action("chmod", fd, NO_ALLOCATION), (int fd, mode_t mode), (fd, mode))
INTERCEPT(int, ftruncate64, choose_fd_action("truncate", fd, NO_ALLOCATION),
          (int fd, off64_t length), (fd, length))
INTERCEPT(int, mkdir, choose_action("mkdir", path, ALLOCATES), (const char *path, mode_t mode), (path, mode))
INTERCEPT(int, rename, choose_action("rename", to, ALLOCATES), (const char *from, const char *to), (from, to))

int open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    int creates_file = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    int mode = creates_file ? va_arg(arguments, int) : 0;
    va_end(arguments);
    enum action action = choose_action("open", path, creates_file ? ALLOCATES : NO_ALLOCATION);
    return action == FAIL ? -1 : REAL(open64)(path, flags, mode);
}

ssize_t write(int fd, const void *bytes, size_t count) {
    enum action action = choose_fd_action("write", fd, count > 1 ? ALLOCATES_PARTIALLY : ALLOCATES);
    return action == FAIL ? -1 : REAL(write)(fd, bytes, action == SHORT_WRITE ? count / 2 : count);
}

// Callers fall back on read and write, which are counted.
ssize_t copy_file_range(int from, off64_t *start, int to, off64_t *offset, size_t count, unsigned flags) {
    return errno = ENOSYS, -1;
}
ssize_t sendfile64(int to, int from, off64_t *start, size_t count) { return errno = ENOSYS, -1; }

// A network file system may report a full disk only on close.
int close(int fd) {
    int should_fail = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && choose_fd_action("close", fd, ALLOCATES) == FAIL;
    int saved_errno = errno;
    int result = REAL(close)(fd);
    return should_fail ? (errno = saved_errno, -1) : result;
}
