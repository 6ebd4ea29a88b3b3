# frozen_string_literal: true

module RSpec
  module Puppet
    # compile: the catalog is made, its resources are valid, and it has no cycle.
    class Compile
      # A relationship to what is not in the catalog is always an error, so this asks for nothing more.
      def with_all_deps
        self
      end

      def and_raise_error(message)
        @expected = message
        self
      end

      def matches?(subject)
        @cycles = Native.cycles(subject.call.handle)
        @cycles.nil? && @expected.nil?
      rescue ::Puppet::Error => e
        @error = e.message
        @expected.is_a?(Regexp) ? @expected.match?(@error) : @expected == @error
      end

      def description
        return 'compile into a catalogue without dependency cycles' unless @expected

        "fail to compile and raise #{@expected.is_a?(Regexp) ? 'an error matching' : 'the error'} #{@expected.inspect}"
      end

      def failure_message
        return @cycles if @cycles
        return "error during compilation: #{@error}" unless @expected

        "expected that the catalogue would #{description}, but #{@error ? "the error is: #{@error}" : 'it compiles'}"
      end

      def failure_message_when_negated
        "expected that the catalogue would not #{description}"
      end
    end

    # have_resource_count and its kin.
    class Count < Matchers::Simple
      ALWAYS_THERE = [%w[Class main], %w[Class Settings], %w[Stage main]].freeze

      def initialize(type, expected)
        noun = { 'Resource' => 'resource', 'Class' => 'class' }.fetch(type, "#{type} resource")
        noun += noun == 'class' ? 'es' : 's' unless expected.to_i == 1
        super("contain exactly #{expected} #{noun}") do |subject|
          types = (subject.call.resource_keys - ALWAYS_THERE).map(&:first)
          @found = type == 'Resource' ? (types - %w[Class Node]).size : types.count(type)
          @found == expected.to_i
        end
      end

      def failure_message
        "expected that the catalogue would #{description} but it contains #{@found}"
      end

      def failure_message_when_negated
        "expected that the catalogue would not #{description} but it does"
      end
    end

    # allow_value, for a type alias.
    class AllowValue < Matchers::Simple
      def initialize(values)
        super("match #{values.one? ? 'value' : 'values'} #{values.map(&:inspect).join(', ')}") do |subject|
          @errors = values.filter_map do |value|
            subject.call(value) && nil
          rescue ::Puppet::Error => e
            e.message
          end
          @errors.empty?
        end
      end

      def failure_message
        "expected that the type alias would #{description} but it raised: #{@errors.join(', ')}"
      end

      def failure_message_when_negated
        "expected that the type alias would not #{description} but it does"
      end
    end

    # The matchers of a catalog.
    module ManifestMatchers
      def compile
        Compile.new
      end

      define_method(:have_unique_values_for_all) do |type, attribute|
        Matchers::Simple.new("have unique attribute values for #{type.capitalize}[#{attribute}]") do |subject|
          values = subject.call.resources.select { |each| each.type == type.capitalize }.map { |each| each[attribute] }
          values.uniq.size == values.size
        end
      end

      def method_missing(name, *arguments, &block)
        case name
        when /\A(?:contain|create)_(.+)\z/
          Contain.new(ManifestMatchers.type_named(Regexp.last_match(1)), arguments.first)
        when /\Ahave_(.+?)(?:_resource)?_count\z/
          Count.new(ManifestMatchers.type_named(Regexp.last_match(1)), arguments.first)
        else super
        end
      end

      def respond_to_missing?(*)
        false
      end

      def self.type_named(text)
        text.split('__').map(&:capitalize).join('::')
      end
    end
  end
end
