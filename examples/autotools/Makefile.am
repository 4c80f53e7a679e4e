bin_PROGRAMS = app
app_SOURCES = src/main.c src/collatz.c src/collatz.h
