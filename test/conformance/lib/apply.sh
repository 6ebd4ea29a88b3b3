#!/usr/bin/env bash
# Runs one apply case inside a throwaway host. Usage: apply.sh TOOL CASE_DIR [forge]
TOOL=$1 FORGE=${3:-}
cp -a "$2" /case && cd /case || exit 2
umask 022

# apply ARGS...: runs "TOOL apply" and prints what happened to which resource, then the exit code.
# The whole log stays in $LOG for the case to look into.
LOG=/case/last.log
apply() {
  "$TOOL" apply --color=false --detailed-exitcodes \
    --modulepath "/case/modules${FORGE:+:/usr/share/puppet/modules}" "$@" >"$LOG" 2>&1
  local code=$?
  sed -nE \
    -e 's#^Notice: (/Stage\[.*\]): Triggered .refresh. from ([0-9]+) .*#refreshed \1 \2#p;t' \
    -e 's#^Notice: (/Stage\[.*\]): Would have triggered .refresh. from ([0-9]+) .*#would-refresh \1 \2#p;t' \
    -e 's#^Warning: (/Stage\[.*\]): Skipping because of failed dependencies.*#skipped \1#p;t' \
    -e 's#^Notice: (/Stage\[[^]]*\](/[A-Z][A-Za-z0-9_:]*(\[[^]]*\])?)*/[a-z_]+): .*\(noop\)$#would-change \1#p;t' \
    -e 's#^Notice: (/Stage\[[^]]*\](/[A-Z][A-Za-z0-9_:]*(\[[^]]*\])?)*/[a-z_]+): .+#changed \1#p;t' \
    -e 's#^Error: (/Stage\[[^]]*\](/[A-Z][A-Za-z0-9_:]*(\[[^]]*\])?)*)(/[a-z_]+)?: .*#failed \1#p;t' \
    "$LOG" | uniq
  echo "exit $code"
}

# logged TEXT: says whether the last run's log holds TEXT.
logged() { if grep -qF -- "$1" "$LOG"; then echo "logged: $1"; else echo "not logged: $1"; fi; }

# show PATH...: prints each path's kind, mode, owner and, for a file or link, its content or target.
show() {
  local path
  for path; do
    [[ -e $path || -L $path ]] || { echo "$path absent"; continue; }
    stat -c '%n %F %a %U:%G' "$path"
    if [[ -L $path ]]; then echo "  -> $(readlink "$path")"; elif [[ -f $path ]]; then cat -A "$path" | awk '{ print "  | " $0 }'; fi
  done
}

# shellcheck source=/dev/null
source /case/script.sh
