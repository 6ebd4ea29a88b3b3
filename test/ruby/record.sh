#!/bin/sh
# Rewrites each .want file in internal/ruby/testdata from the Ruby of the lab's reference image.
set -eu
cd "$(dirname "$0")"
for programs in ../../internal/ruby/testdata/*.rb; do
  ../lab/lab run reference env LANG=C.UTF-8 TZ=UTC ruby -W0 record.rb <"$programs" >"${programs%rb}want"
done
