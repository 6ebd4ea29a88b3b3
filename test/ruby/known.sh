#!/bin/sh
# Rewrites internal/ruby/known.txt from the Ruby and Puppet of the lab's reference image.
set -eu
cd "$(dirname "$0")"
../lab/lab run reference ruby known.rb >../../internal/ruby/known.txt
