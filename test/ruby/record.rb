# frozen_string_literal: true

# Prints what Ruby does with each paragraph of standard input; see internal/ruby/language_test.go.
%w[base64 cgi date digest erb fileutils ipaddr json open3 openssl set shellwords tempfile timeout tmpdir uri yaml
   zlib].each { |name| require name }
$stdout.sync = true
$stdin.read.split("\n\n").drop(1).each do |program|
  puts "=== #{program.lines.first.chomp}"
  Process.wait(fork do
    Dir.chdir(Dir.mktmpdir)
    eval(program, TOPLEVEL_BINDING.dup, 'case.rb') # rubocop:disable Security/Eval -- running them is the point
  rescue StandardError, ScriptError, SystemStackError, SystemExit => e
    puts "#{e.class}: #{e.message}"
  end)
end
