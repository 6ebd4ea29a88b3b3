# frozen_string_literal: true

# Writes messages, from a level up, to a stream or a file. It does not rotate files.
class Logger
  # The levels.
  module Severity
    LABELS = %w[DEBUG INFO WARN ERROR FATAL UNKNOWN].freeze
    LABELS.each_with_index { |label, level| const_set(label, level) }
  end
  include Severity

  # The usual layout of a line.
  class Formatter
    attr_accessor :datetime_format

    def initialize
      @datetime_format = nil
    end

    def call(severity, time, progname, message)
      stamp = time.strftime(datetime_format || '%Y-%m-%dT%H:%M:%S.%6N')
      "#{severity[0]}, [#{stamp} ##{Process.pid}] #{severity.rjust(5)} -- #{progname}: #{text(message)}\n"
    end
    __takes__('call', String, Time, Object, Object)

    private

    def text(message)
      return "#{message.message} (#{message.class})\n#{message.backtrace&.join("\n")}" if message.is_a?(Exception)

      message.is_a?(String) ? message : message.inspect
    end
  end

  attr_accessor :progname, :formatter, :datetime_format
  attr_reader :level

  def initialize(device, age = 0, _size = nil, level: DEBUG, **options)
    __refuse__('rotating a log') unless age.eql?(0)
    (options.keys - %i[progname formatter datetime_format]).each { |name| __refuse__("the option #{name} of Logger") }
    @device = open_device(device) unless device.nil? || device == File::NULL
    self.level = level
    @progname, @formatter, @datetime_format = options.values_at(:progname, :formatter, :datetime_format)
  end

  def level=(level)
    number = level.is_a?(Integer) ? level : LABELS.index(level.to_s.upcase)
    raise ArgumentError, "invalid log level: #{level}" unless number

    @level = number
  end

  def add(severity, message = nil, name = nil)
    severity ||= UNKNOWN
    return true if severity < level

    message, name = block_given? ? [yield, name] : [name, nil] if message.nil?
    self << line(severity, name, message)
    true
  end
  alias log add
  __takes__('add log', [->(level) { level.is_a?(Integer) && level.abs < 2**31 }, NilClass], Object, Object)

  LABELS.each_with_index do |label, severity|
    define_method(label.downcase) { |name = nil, &block| add(severity, nil, name, &block) }
    next if severity == UNKNOWN

    define_method("#{label.downcase}?") { level <= severity }
    define_method("#{label.downcase}!") { self.level = severity }
  end

  def <<(text)
    @device&.write(text)
  rescue IOError, SystemCallError => e
    Kernel.warn "log writing failed. #{e}"
  end

  def close
    @device&.close
  end

  private

  def open_device(device)
    return device if device.respond_to?(:write) && device.respond_to?(:close)

    is_new = !File.exist?(device)
    File.open(device, 'a').tap { |file| file.write("# Logfile created on #{Time.now} by logger.rb/v1.6.0\n") if is_new }
  end

  def line(severity, name, message)
    layout.call(severity < UNKNOWN ? LABELS[severity] : 'ANY', Time.now, name.nil? ? progname : name, message)
  end

  def layout
    formatter || Formatter.new.tap { |default| default.datetime_format = datetime_format }
  end
end
