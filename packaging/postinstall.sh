#!/bin/sh
# `pullet init` from a bare binary copies it, and points its unit at the copy.
# The copy becomes a link, or it would go on running in this package's place.
copy=/usr/local/bin/pullet
if [ -f "$copy" ] && [ ! -L "$copy" ] && grep -qs "^ExecStart=$copy " /etc/systemd/system/pullet.service /etc/systemd/system/pullet-run.service; then
  ln -sf /usr/bin/pullet "$copy"
fi

# A first install starts nothing: `pullet init` does. An upgrade may be the work
# of the running daemon itself, so it must not wait for the restart.
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart --no-block pullet.service
fi
exit 0
