#!/bin/sh
# Records real Ruby's answer to each line of the .rb files here in the .want file beside it. Needs the lab.
set -eu
cd "$(dirname "$0")"
# shellcheck disable=SC2016 # the program is Ruby's
../../../../test/lab/lab run reference env LANG=C.UTF-8 TZ=UTC ruby -W0 -e '
%w[base64 cgi csv date digest erb etc fast_gettext forwardable hocon hocon/config_factory ipaddr json openssl ostruct pathname securerandom set shellwords
   resolv singleton delegate fileutils find logger monitor open3 pty expect tmpdir socket net/http rexml/document stringio strscan tempfile time timeout uri yaml zlib].each { require _1 }
def fresh = binding
Dir["*.rb"].each do |file|
  answers = File.readlines(file, chomp: true).map do |line|
    fresh.eval(line).inspect
  rescue StandardError => e
    "#{e.class}: #{e.message}"
  end
  File.write(file.sub(/rb\z/, "want"), answers.map { _1.gsub("\n", "\\n") + "\n" }.join)
end'
