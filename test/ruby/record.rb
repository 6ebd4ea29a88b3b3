# frozen_string_literal: true

# Prints what Ruby does with each paragraph of standard input; see internal/ruby/language_test.go.
$stdout.sync = true
$stdin.read.split("\n\n").drop(1).each do |program|
  puts "=== #{program.lines.first.chomp}"
  Process.wait(fork do
    eval(program, TOPLEVEL_BINDING.dup, 'case.rb') # rubocop:disable Security/Eval -- running them is the point
  rescue StandardError, ScriptError, SystemStackError, SystemExit => e
    puts "#{e.class}: #{e.message}"
  end)
end
