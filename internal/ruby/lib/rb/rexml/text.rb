# frozen_string_literal: true

module REXML
  # Text. Raw text, which is all that a document is parsed into, is written as it is. Any other is escaped.
  class Text < Child
    include Comparable

    ENTITIES = { '&amp;' => '&', '&lt;' => '<', '&gt;' => '>', '&quot;' => '"', '&apos;' => "'" }.freeze
    CONTROLS = /[\x00-\x08\v\f\x0E-\x1F\uFFFE\uFFFF]/.freeze
    MARKUP = /<|&(?!(?:#\d+|#x\h+|[[:alpha:]_:][-[:alnum:]_.:]*);)/.freeze
    CHARACTERS = [9..10, 13..13, 0x20..0xD7FF, 0xE000..0xFFFD, 0x10000..0x10FFFF].freeze

    def self.normalize(text)
      text.to_s.gsub(/[&<>"']/, ENTITIES.invert)
    end

    def self.unnormalize(text)
      text.gsub(/\r\n?/, "\n").gsub(/&(?:#x(\h+)|#(\d+)|\w+);/) do |entity|
        code = Regexp.last_match(1)&.hex || Regexp.last_match(2)&.to_i
        code ? [code].pack('U') : ENTITIES.fetch(entity, entity)
      end
    end

    # Raises unless the text could stand in a document as it is.
    def self.check_raw(text)
      illegal = text[CONTROLS] || text[MARKUP] || text.scan(/&#\w+;/).find do |reference|
        code = reference[2] == 'x' ? reference[3..].hex : reference[2..].to_i
        CHARACTERS.none? { |range| range.cover?(code) }
      end
      raise "Illegal character #{illegal.inspect} in raw string #{text.inspect}" if illegal
    end

    def initialize(text, respect_whitespace = nil, parent = nil, raw = nil)
      super()
      keep(respect_whitespace ? text : text.squeeze(" \n\t"), raw)
      check
      parent&.add(self)
    end

    def node_type
      :text
    end

    def parent=(other)
      super
      check if other && @extended
      @string if other && @raw && instance_of?(Text)
    end

    # The Pretty formatter changes this String, and that shows in what is written later.
    def to_s
      @raw ? @string : @to_s ||= Text.normalize(@string)
    end

    # Entities are read even in text that is not raw.
    def value
      @value ||= Text.unnormalize(@string)
    end

    def value=(text)
      keep(text, false)
    end

    # What is added to raw text is not escaped either.
    def <<(text)
      keep(@string + text, @raw)
      @extended = true
      self
    end

    def clone
      Text.new(@string, true, nil, @raw)
    end

    def empty?
      @string.empty?
    end

    def <=>(other)
      to_s <=> other.to_s
    end

    def inspect
      @string.inspect
    end

    private

    def keep(text, raw)
      @string = text.gsub(/\r\n?/, "\n")
      @to_s = @value = nil
      @raw = raw
    end

    def check
      Text.check_raw(@string) if @raw
    end
  end

  # Text in which nothing is escaped.
  class CData < Text
    def initialize(text, respect_whitespace = true, parent = nil) # rubocop:disable Style/OptionalBooleanParameter -- as in Ruby
      super(text, respect_whitespace, parent, true)
    end

    def to_s
      @string
    end
    alias value to_s

    def clone
      CData.new(@string)
    end

    private

    def check
      __refuse__('a control character in CDATA') if @string.match?(CONTROLS)
    end
  end
end
