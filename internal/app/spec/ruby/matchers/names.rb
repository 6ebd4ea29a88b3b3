# frozen_string_literal: true

module RSpec
  # The methods by which an example names a matcher.
  module Matchers
    def expect(*value, &block)
      raise ArgumentError, 'You must pass either an argument or a block to `expect`.' if value.empty? == block.nil?

      Expectations::Target.new(block || value.first)
    end

    def aggregate_failures(_label = nil, &block)
      Expectations.gather(&block)
    end

    { eq: :==, eql: :eql?, equal: :equal?, be_a_kind_of: :is_a?, be_an_instance_of: :instance_of? }.each do |name, test|
      define_method(name) do |expected|
        Simple.new(name.to_s.tr('_', ' '), expected) { |actual| actual.__send__(test, expected) }
      end
    end
    %i[be_a be_an be_kind_of].each { |name| alias_method name, :be_a_kind_of }
    alias be_instance_of be_an_instance_of

    { be_nil: :nil?.to_proc, be_truthy: :itself.to_proc,
      be_falsey: :!.to_proc, be_falsy: :!.to_proc }.each do |name, test|
      define_method(name) { Simple.new(name.to_s.tr('_', ' '), &test) }
    end

    def be(*expected)
      expected.empty? ? Be.new : equal(expected.first)
    end

    def be_within(delta)
      BeWithin.new(delta)
    end

    def be_between(least, most)
      BeBetween.new(least, most)
    end

    def match(expected)
      Simple.new('match', expected) do |actual|
        textual = [actual, expected].all? { |value| value.is_a?(String) || value.is_a?(Regexp) || value.is_a?(Symbol) }
        Matchers.fuzzy?(expected, actual) || (textual && !expected.is_a?(Symbol) && actual.match(expected))
      end
    end

    def satisfy(description = 'satisfy block', &test)
      Simple.new(description, &test)
    end

    def exist(*arguments)
      Predicate.new('exist', 'exist', arguments, nil)
    end

    def respond_to(*names)
      EachOf.new('respond to', names) { |actual, name| actual.respond_to?(name) }
    end

    def cover(*values)
      EachOf.new('cover', values) { |actual, value| actual.cover?(value) }
    end

    define_method(:have_attributes) do |attributes|
      EachOf.new('have attributes', attributes.to_a, [attributes]) do |actual, (name, value)|
        actual.respond_to?(name) && Matchers.fuzzy?(value, actual.__send__(name))
      end
    end

    def include(*expected)
      Include.new(expected)
    end

    def contain_exactly(*expected)
      ContainExactly.new(expected)
    end

    def match_array(expected)
      ContainExactly.new(expected.is_a?(String) ? [expected] : expected.to_a)
    end

    def all(matcher)
      All.new(matcher)
    end

    %i[start end].each { |side| define_method(:"#{side}_with") { |*expected| Edge.new(side, expected) } }

    def raise_error(error = nil, message = nil, &inspector)
      RaiseError.new(error, message, inspector)
    end
    alias raise_exception raise_error

    def change(receiver = nil, name = nil, &reader)
      Change.new(name ? -> { receiver.__send__(name) } : reader)
    end

    def output(expected = nil)
      Output.new(expected)
    end

    %i[yield_control yield_with_args yield_with_no_args yield_successive_args throw_symbol].each do |name|
      define_method(name) { |*| __refuse__("the matcher #{name}") }
    end

    {
      include: %i[a_collection_including a_hash_including a_string_including including],
      match: %i[a_string_matching an_object_matching match_regex matching],
      start_with: %i[a_string_starting_with a_collection_starting_with starting_with],
      end_with: %i[a_string_ending_with a_collection_ending_with ending_with],
      contain_exactly: %i[a_collection_containing_exactly containing_exactly], match_array: %i[an_array_matching],
      be_a_kind_of: %i[a_kind_of], be_an_instance_of: %i[an_instance_of], be: %i[a_value],
      eq: %i[an_object_eq_to eq_to],
      be_nil: %i[a_nil_value], be_truthy: %i[a_truthy_value], be_falsey: %i[a_falsey_value a_falsy_value],
      be_within: %i[a_value_within within], be_between: %i[a_value_between],
      satisfy: %i[an_object_satisfying satisfying],
      have_attributes: %i[an_object_having_attributes having_attributes],
      respond_to: %i[an_object_responding_to responding_to]
    }.each { |original, names| names.each { |name| alias_matcher(name, original) } }

    def method_missing(name, *arguments, &block)
      kind, rest = /\A(be_an?_|be_|have_)(.+)\z/.match(name)&.captures
      return super unless kind

      Predicate.new(name.to_s.tr('_', ' '), kind == 'have_' ? "has_#{rest}" : rest, arguments, block)
    end

    def respond_to_missing?(name, *)
      name.start_with?('be_', 'have_')
    end
  end
end
