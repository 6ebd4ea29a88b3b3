# frozen_string_literal: true

module Puppet
  class Parameter
    # A word or a pattern that an attribute allows, with what setting it does.
    class Value
      attr_reader :name, :aliases
      attr_accessor :block, :method, :event, :required_features, :invalidate_refreshes, :call

      def initialize(name)
        @name = name.is_a?(Regexp) ? name : name.to_s.to_sym
        @aliases = []
      end

      def alias(other)
        @aliases << other.to_s.to_sym
      end

      def regex?
        @name.is_a?(Regexp)
      end

      def match?(value)
        return @name.match?(value.to_s) if regex?

        word = value.to_s.to_sym
        word == @name || @aliases.include?(word)
      end
    end

    # All that an attribute allows. If it is empty, anything goes.
    class ValueCollection
      def initialize
        @words = []
        @patterns = []
      end

      def newvalue(name, options = {}, &block)
        Value.new(name).tap do |value|
          options.each { |option, setting| value.send("#{option}=", setting) }
          value.block = block
          value.method ||= "set_#{value.name}" if block && !value.regex?
          (value.regex? ? @patterns : @words) << value
        end
      end

      def newvalues(*names)
        names.each { |name| newvalue(name) }
      end

      def aliasvalue(name, other)
        (match?(other) or raise DevError, "Cannot alias nonexistent value #{other}").alias(name)
      end

      def empty?
        @words.empty? && @patterns.empty?
      end

      # Gives the Value that allows a value. A word wins over a pattern.
      def match?(value)
        @words.find { |word| word.match?(value) } || @patterns.find { |pattern| pattern.match?(value) }
      end

      # Gives the latest Value of a name.
      def value(name)
        (@words + @patterns).reverse.find { |value| value.name == name }
      end

      def values
        @words.map(&:name)
      end

      def regexes
        @patterns.map { |pattern| pattern.name.inspect }
      end

      def munge(value)
        allowed = match?(value)
        allowed.nil? || allowed.regex? ? value : allowed.name
      end

      def validate(value)
        return if empty? || match?(value)

        sentences = ["Invalid value #{value.inspect}."]
        sentences << "Valid values are #{values.join(', ')}." unless @words.empty?
        sentences << "Valid values match #{regexes.join(', ')}." unless @patterns.empty?
        raise ArgumentError, sentences.join(' ')
      end
    end
  end
end
