# shellcheck shell=bash
# Shared by the scripts of this checkout. Source it, then call:
#   use_jdk          exports JAVA_HOME and PATH for a JDK 25 or later, or exits saying how to get one
#   maven ARGS...    runs Maven on that JDK in the checkout's root
#   build_module M   packages module M quietly, unless its jar is newer than its sources
#   build_pgring     makes what bin/pgring runs, in $RUN_DIR
# $ROOT is the checkout's root.

ROOT=$(cd -P "${BASH_SOURCE[0]%/*}/.." && pwd)
RUN_DIR=$ROOT/dist/target/run
# shellcheck disable=SC2034 # Where ".ci/run tools" puts what it does not install on the system.
TOOLS_DIR=${XDG_CACHE_HOME:-${HOME:-}/.cache}/pgring/ci-1
JDK_FEATURE=25

die() {
  printf 'pgring: %s\n' "$*" >&2
  exit 1
}

# Reads the release file, since starting each candidate would cost more than all of pgring's start-up.
is_usable_jdk() {
  local line
  [[ -x $1/bin/javac && -r $1/release ]] || return 1
  while IFS= read -r line; do
    if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]]; then
      ((BASH_REMATCH[1] >= JDK_FEATURE))
      return
    fi
  done <"$1/release"
  return 1
}

use_jdk() {
  local candidate on_path
  on_path=$(command -v javac) && on_path=$(readlink -f "$on_path")
  for candidate in "${JAVA_HOME:-}" "${on_path%/bin/javac}" "${CONDA_PREFIX:-}/lib/jvm" \
    /usr/lib/jvm/*"$JDK_FEATURE"* /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/jdk* \
    "${HOME:-}"/.jdks/* "${HOME:-}"/.jdks/*/lib/jvm "${HOME:-}"/.sdkman/candidates/java/* \
    {"${HOME:-}",}/Library/Java/JavaVirtualMachines/*/Contents/Home \
    {/opt/homebrew,/usr/local}/opt/openjdk*/libexec/openjdk.jdk/Contents/Home; do
    if is_usable_jdk "$candidate"; then
      export JAVA_HOME=$candidate PATH=$candidate/bin:$PATH
      return
    fi
  done
  die "found no JDK $JDK_FEATURE or later. Install one in any of these ways, or point JAVA_HOME at yours:
  Debian 13, Ubuntu 24.04   sudo apt-get install openjdk-25-jdk-headless
  Fedora, RHEL 10           sudo dnf install java-25-openjdk-devel
  macOS                     brew install openjdk@25
  anywhere, without root    micromamba create -y -p ~/.jdks/25 -c conda-forge openjdk=25
  or unpack Temurin 25 from https://adoptium.net into ~/.jdks"
}

maven() {
  use_jdk
  command -v mvn >/dev/null || die "found no Maven (mvn, 3.8 or later) on PATH. Install it in any of these ways:
  Debian, Ubuntu            sudo apt-get install maven
  Fedora, RHEL              sudo dnf install maven
  macOS                     brew install maven
  or unpack it from https://maven.apache.org/download.cgi and add its bin directory to PATH"
  (cd "$ROOT" && mvn -B -ntp "$@")
}

# Runs a command while no other script builds in this checkout. The kernel drops the lock if its holder dies.
with_build_lock() {
  { mkdir -p "$ROOT/target" && : >>"$ROOT/target/build.lock"; } 2>/dev/null ||
    die "a build is needed, but $ROOT is not writable. Run this once as the checkout's owner."
  {
    if command -v flock >/dev/null; then
      flock 9
    else
      perl -e 'open(my $lock, ">>&=9") or die $!; flock($lock, 2) or die $!'
    fi
    "$@" 9>&-
  } 9>>"$ROOT/target/build.lock"
}

module_jar() {
  case $1 in
    dist) echo "$ROOT/dist/target/pgring.jar" ;;
    *) echo "$ROOT/$1/target/pgring-$1.jar" ;;
  esac
}

# Directories count as sources, so that deleting a file is noticed.
is_built() {
  local jar module sources=("$ROOT/pom.xml")
  jar=$(module_jar "$1")
  [[ $1 == dist ]] || sources+=("$ROOT/testkit/src/main")
  for module in core uring nio-fallback "$1"; do
    sources+=("$ROOT/$module/pom.xml" "$ROOT/$module/src/main")
  done
  [[ -f $jar && -z $(find "${sources[@]}" -newer "$jar" -print -quit 2>/dev/null) ]]
}

package_module() {
  is_built "$1" && return
  local log=$ROOT/target/build.log
  [[ ! -t 2 ]] || echo "pgring: building $1; the first build also downloads its libraries" >&2
  if ! (maven -q -pl "$1" -am -Dmaven.test.skip=true package) >"$log" 2>&1 </dev/null; then
    tail -n 40 "$log" >&2
    die "the build failed; its whole output is in $log"
  fi
  # Maven leaves a jar alone if its contents would not change.
  touch -c "$(module_jar "$1")"
}

build_module() {
  is_built "$1" || with_build_lock package_module "$1"
}

# archive_classes JAVA LIB_DIR: starts pgring once and stores the classes that it loaded, parsed and verified, in
# LIB_DIR/pgring.jsa. That about halves the time to start. The JVM's output is in target/archive.log.
archive_classes() (
  java=$1 lib=$2
  work=$(mktemp -d /tmp/pgring-archive.XXXXXX) || exit
  trap 'rm -rf "$work"' EXIT
  exec >"$ROOT/target/archive.log" 2>&1 </dev/null
  rm -f "$lib/pgring.jsa"
  printf '%s\n' '[databases]' "* = host=$work" '[pgbouncer]' 'listen_addr = 127.0.0.1' 'listen_port = 0' \
    'admin_listen = 127.0.0.1:0' 'auth_file = /dev/null' "unix_socket_dir = $work" >"$work/pgring.ini"
  # Without the caller's PGRING_* variables. The launcher's options decide what is loaded and what fits the archive.
  # shellcheck disable=SC2016 # For the inner shell.
  launcher=(env -i PATH="$PATH" sh -c '. "$0"; PGRING_JAVA_OPTS=$1; shift; launch "$@"' "$ROOT/dist/src/launcher/launch.sh")
  "${launcher[@]}" "-XX:DumpLoadedClassList=$work/classes" "$java" "$lib" "$work/pgring.ini" &
  for _ in {1..1200}; do
    if grep -q 'process up' "$ROOT/target/archive.log" || ! kill -0 $!; then break; fi
    sleep 0.05
  done
  kill $! && wait $! || exit
  # picocli is built for Java 5. The JVM leaves out such classes if a directive (@) makes it link them.
  grep -v -E '^@.*(picocli|pgring/boot/(Main|[A-Za-z]*Command|ConfigOptions|ManPage|Version) )' "$work/classes" >"$work/list"
  # Also what the first client needs, which a shard would otherwise load while others wait.
  "$JAVA_HOME/bin/jar" --list --file "$lib/pgring.jar" |
    sed -n -E '\#^pgring/(admin|boot|config|tls|nio|uring)/#d; s#^(pgring/.*)\.class$#\1#p' |
    grep -v -x -F -f <(cut -d' ' -f1 "$work/list") >"$work/more"
  cat "$work/more" >>"$work/list"
  "${launcher[@]}" "-Xshare:dump -XX:SharedClassListFile=$work/list -XX:SharedArchiveFile=$work/jsa" "$java" "$lib" &&
    cp "$work/jsa" "$lib/pgring.jsa.new" && mv -f "$lib/pgring.jsa.new" "$lib/pgring.jsa"
)

# The copy of the JDK's release file is written last, and tells which JDK the class archive is for.
is_staged() {
  is_built dist && [[ -f $RUN_DIR/release && ! $ROOT/dist/target/pgring.jar -nt $RUN_DIR/pgring.jar ]] &&
    [[ ! -w $RUN_DIR || $(<"$RUN_DIR/release") == "$(<"$JAVA_HOME/release")" ]]
}

# pgring runs from a copy that is replaced by renaming, so a rebuild never changes a running process's classes.
stage_pgring() {
  is_staged && return
  package_module dist
  mkdir -p "$RUN_DIR"
  rm -f "$RUN_DIR"/{release,pgring.jsa}
  cp -p "$ROOT/dist/target/pgring.jar" "$RUN_DIR/pgring.jar.new"
  mv -f "$RUN_DIR/pgring.jar.new" "$RUN_DIR/pgring.jar"
  archive_classes "$JAVA_HOME/bin/java" "$RUN_DIR" ||
    echo "pgring: starts will be slower, since no class archive could be made; see $ROOT/target/archive.log" >&2
  cat "$JAVA_HOME/release" >"$RUN_DIR/release"
}

build_pgring() {
  is_usable_jdk "${JAVA_HOME:-}" || use_jdk
  is_staged || with_build_lock stage_pgring
}
