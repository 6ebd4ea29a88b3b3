#!/bin/sh
# dpkg says "remove" and rpm says "0" when this is no upgrade. Settings and state are kept.
if [ -d /run/systemd/system ] && { [ "$1" = remove ] || [ "$1" = 0 ]; }; then
  systemctl disable --now --no-block pullet.service pullet-run.timer
fi
exit 0
