# frozen_string_literal: true

# What both sides of differential_test.go run. As a program, it answers each line of one file in another,
# and waits so many seconds for each.
%w[base64 benchmark cgi csv date delegate digest erb etc expect fast_gettext fileutils find forwardable hocon
   hocon/config_factory ipaddr json logger monitor net/http observer open-uri open3 openssl ostruct pathname pty resolv
   rexml/document securerandom set shellwords singleton socket stringio strscan tempfile time timeout tmpdir uri yaml
   zlib].each { |name| require name }
require_relative 'folder'
require_relative 'samples'
require_relative 'view'

# One call, with what it yields.
class Probe
  include Samples

  class Enough < StandardError; end

  # Addresses, the colours of a terminal, the names of temporary files, the numbers of processes, a log's stamps.
  NOISE = /0x\h{16}|\\e\[[\d;]*m|\d{8}-\d+-[0-9a-z]+|(?:pid|exited:)\s\d+|\(eval\sat\s[^)]*\)|
           \d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\s\#\d+|\s\#\d+(?=\])/x.freeze

  def self.answer(line)
    new(line).instance_eval(line).b.gsub(NOISE, '').gsub("\n", '\n')
  rescue StandardError, ScriptError, SystemExit => e
    "raises #{e.class}"
  end

  def self.evaluate(code)
    value = nil
    Folder.around { (value = new(code).instance_eval(code)).then { '' } }
    value
  end

  attr_reader :line

  def initialize(line)
    @line = line
    @yielded = []
  end

  def note(*values)
    @yielded << View.of(values).b
    raise Enough if @yielded.size > 40

    values.first
  end

  def check(receiver)
    result = yield receiver
    "#{View.of(result).b} leaves #{View.of(receiver).b} yields #{@yielded.join}#{@log&.string&.b}"
  ensure
    # A file that stayed open would keep its lock.
    receiver.close if [IO, Tempfile].any? { |kind| receiver.is_a?(kind) }
  end
end

if ARGV.size == 3
  File.open(ARGV[1], 'w') do |answers|
    File.foreach(ARGV[0], chomp: true) do |line|
      answers.puts Timeout.timeout(ARGV[2].to_f) { Probe.answer(line) }
    rescue Exception => e # rubocop:disable Lint/RescueException -- REXML raises Exception itself
      answers.puts "raises #{e.class}"
    end
  end
end
