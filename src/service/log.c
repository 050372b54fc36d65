#include "service/log.h"

#include <stdio.h>
#include <time.h>

#include "base/text.h"

void log_line(const char *format, ...)
{
    char message[1024], stamp[32];
    va_list args;
    va_start(args, format);
    text_format(message, sizeof message, format, args);
    va_end(args);
    time_t now = time(nullptr);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &(struct tm){}));
    fprintf(stderr, "%s %s\n", stamp, message);
}
