#   make csspgo-profile      # writes app.prof; commit it
#   make
#   make csspgo-staleness
CFLAGS ?= -O2
OBJECTS = main.o collatz.o
vpath %.c src

app: $(OBJECTS)
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

CSSPGO_PROGRAM = app
CSSPGO_OBJECTS = $(OBJECTS)
CSSPGO_TRAIN = ./app 10000
CSSPGO_MAX_STALE = 20
include $(shell pkg-config --variable=make_fragment csspgo)
