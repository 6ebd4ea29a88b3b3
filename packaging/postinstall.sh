#!/bin/sh
# A first install starts nothing: `pullet init` does. An upgrade may be the work
# of the running daemon itself, so it must not wait for the restart.
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart --no-block pullet.service
fi
exit 0
