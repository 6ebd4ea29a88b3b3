#!/bin/sh
# Rewrites internal/ruby/testdata/language.want from the Ruby of the lab's reference image.
set -eu
cd "$(dirname "$0")"
data=../../internal/ruby/testdata
../lab/lab run reference env LANG=C.UTF-8 ruby -W0 record.rb <"$data/language.rb" >"$data/language.want"
