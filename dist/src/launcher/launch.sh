# shellcheck shell=sh
# How the JVM is started, in a checkout and in the packages alike.

# launch JAVA LIB_DIR ARGS...: replaces this shell with pgring, so that signals reach it.
launch() {
  java=$1 lib=$2
  shift 2
  set -f
  # shellcheck disable=SC2086 # PGRING_JAVA_OPTS is a list of words.
  set -- ${PGRING_JAVA_OPTS:-} -jar "$lib/pgring.jar" "$@"
  # Under systemd pgring starts its own successor, by the same name, which may lead to a new release by then.
  set -- -Dpgring.launcher="$0" "$@"
  # By then the runtime's helper for starting processes may be of another JDK too, and would refuse to work for this one.
  if [ -n "${NOTIFY_SOCKET:-}" ]; then set -- -Djdk.lang.Process.launchMechanism=FORK "$@"; fi
  # The JVM passes over a class archive that does not fit it or its options, which is worth no warning.
  if [ -f "$lib/pgring.jsa" ]; then
    set -- -XX:SharedArchiveFile="$lib/pgring.jsa" '-Xlog:cds*=off,aot*=off' "$@"
  fi
  # The NIO selector boxes file descriptors, which allocates unless the Integer is cached.
  set -- -XX:AutoBoxCacheMax=20000 "$@"
  # Smaller units halve the compiler's CPU time in a storm, when new paths keep sending code back to it.
  set -- -XX:FreqInlineSize=100 -XX:InlineSmallCode=1000 -XX:MaxInlineLevel=8 "$@"
  # Memory goes back to the system at the first collection that finds it unused.
  set -- -XX:-ShrinkHeapInSteps -XX:MinHeapFreeRatio=20 -XX:MaxHeapFreeRatio=40 "$@"
  # So does what TLS, slow readers and the compiler have freed outside the heap, which glibc would keep.
  if getconf GNU_LIBC_VERSION >/dev/null 2>&1; then set -- -XX:TrimNativeHeapInterval=10000 "$@"; fi
  # A pause is as long as its survivors are many. In a storm they are all clients, so collect often and copy them once.
  # Small cards leave less of the old generation to search around each client that changed.
  set -- -Xmn768k -XX:MaxTenuringThreshold=0 -XX:SurvivorRatio=30 -XX:GCCardSizeInBytes=128 "$@"
  set -- -XX:+UseSerialGC -XX:+UseCompactObjectHeaders -Xms16m -XX:MaxRAMPercentage=50 -XX:+ExitOnOutOfMemoryError \
    -XX:-UsePerfData --sun-misc-unsafe-memory-access=allow "$@"

  # Without a locale, as in a container, the JVM would lose what is not ASCII in arguments, variables and file names.
  if [ "$(locale charmap 2>/dev/null)" = ANSI_X3.4-1968 ]; then export LC_ALL=C.UTF-8; fi

  # The JVM suspends its threads with USR2 unless it is given another signal.
  if [ -d /proc/self ]; then export _JAVA_SR_SIGNUM=40; else export _JAVA_SR_SIGNUM=29; fi
  # Blocked in every thread from the start, these signals wait for pgring's own sigwait. That is the only way to
  # take QUIT from the JVM. Without GNU env, pgring uses the JVM's handlers for the others.
  if env --block-signal=HUP true 2>/dev/null; then
    exec env --block-signal=HUP,INT,QUIT,TERM,USR1,USR2 "$java" -Xrs -Dpgring.signals=blocked "$@"
  fi
  exec "$java" "$@"
}
