# frozen_string_literal: true

# What both sides of differential_test.go run. As a program, it answers each line of standard input.
%w[base64 cgi csv date digest erb fast_gettext ipaddr json openssl ostruct pathname set shellwords stringio strscan time
   timeout uri yaml zlib].each { |name| require name }

# One call, with what it yields.
class Probe
  class Enough < StandardError; end

  # Addresses, and the colours of a terminal.
  NOISE = /0x\h{16}|\\e\[[\d;]*m/.freeze

  def self.answer(line)
    new.instance_eval(line)
  rescue StandardError, ScriptError => e
    "raises #{e.class}"
  end

  def note(*values)
    (@yielded ||= []) << show(values)
    raise Enough if @yielded.size > 40

    values.first
  end

  def check(receiver)
    result = yield receiver
    "#{show(result)} leaves #{show(receiver)} yields #{@yielded&.join}".b.gsub(NOISE, '').gsub("\n", '\n')
  end

  def show(value)
    case value
    when Enumerator then "Enumerator#{show(value.first(12))}"
    when Proc, Method then 'a block'
    when StringIO then [value.string, value.closed? || value.pos].inspect
    when StringScanner then [value.pos, value.matched].inspect
    else value.inspect
    end
  end
end

if ARGV.first == 'answer'
  $stdin.each_line do |line|
    puts Timeout.timeout(5) { Probe.answer(line) }
  rescue NoMemoryError, SystemStackError, Timeout::Error => e
    puts "raises #{e.class}"
  end
end
