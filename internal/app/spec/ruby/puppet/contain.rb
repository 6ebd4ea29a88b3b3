# frozen_string_literal: true

module RSpec
  module Puppet
    # One condition on a parameter. Values are compared as text, as rspec-puppet does, so 80 matches '80'.
    ParameterCheck = Struct.new(:name, :expected, :wanted) do
      # With nil, both with and without mean that it is not set.
      def passes?(actual)
        return actual.nil? if expected.nil?

        as_expected?(expected, expected.is_a?(Array) && !actual.is_a?(Array) ? [actual] : actual)
      end

      def description
        return "#{name} #{wanted ? 'defined' : 'undefined'}" if expected.nil?
        return "content #{wanted ? '' : 'not '} supplied string" if name == :content && expected.is_a?(String)

        "#{name} #{operator} #{expected.inspect}"
      end

      def complaint(actual)
        return "#{name} undefined but it is set to #{actual.inspect}" if expected.nil?

        diff = wanted ? Matchers.diff(expected, actual) : ''
        return "#{name} set to the supplied value#{diff}" unless diff.empty?

        "#{name} #{verb} #{expected.inspect} but it is set to #{shown(actual)}"
      end

      private

      def operator
        "#{wanted ? '=' : '!'}#{expected.is_a?(Regexp) ? '~' : '>'}"
      end

      def verb
        "#{wanted ? '' : 'not '}#{expected.is_a?(Regexp) ? 'matching' : 'set to'}"
      end

      def shown(actual)
        actual.is_a?(String) && actual.include?("\n") ? "\n#{actual}" : actual.inspect
      end

      def as_expected?(part, actual)
        return part.call(actual) == wanted if part.is_a?(Proc)
        return false if actual.nil? && !part.nil?

        value_as_expected?(part, actual)
      end

      def value_as_expected?(part, actual)
        case part
        when Regexp then part.match?(actual.to_s) == wanted
        when Hash, Array then parts_as_expected?(part, actual)
        when Sensitive then part == actual
        else (part.to_s == actual.to_s) == wanted
        end
      end

      def parts_as_expected?(whole, actual)
        return false unless actual.instance_of?(whole.class) == wanted && (whole.size == actual.size) == wanted

        keys = whole.is_a?(Hash) ? whole.keys : whole.each_index
        keys.all? { |key| as_expected?(whole[key], actual[key]) }
      end
    end

    # contain_TYPE(title), with its conditions.
    class Contain
      RELATIONS = { that_notifies: 'notifies', that_subscribes_to: 'subscribes to',
                    that_requires: 'requires', that_comes_before: 'comes before' }.freeze

      def initialize(type, title)
        @type = type
        @title = title
        @checks = []
        @relations = {}
      end

      def with(parameters = nil, *)
        parameters.to_a.each { |name, value| @checks << ParameterCheck.new(name.to_sym, value, true) }
        self
      end

      def only_with(parameters, *)
        @count = (@count || 0) + parameters.compact.size
        with(parameters)
      end

      def without(names = nil, *)
        Array(names).each { |name, value| @checks << ParameterCheck.new(name.to_sym, value, false) }
        self
      end

      RELATIONS.each_key do |relation|
        define_method(relation) do |others|
          (@relations[relation] ||= []).concat(Array(others))
          self
        end
      end

      def method_missing(name, *arguments)
        verb, parameter = /\A(with|only_with|without)_(.+)\z/.match(name)&.captures
        return super unless verb

        @count = (@count || 0) + 1 if verb == 'only_with'
        verb == 'without' ? without(parameter => arguments.first) : with(parameter => arguments.first)
      end

      def respond_to_missing?(*)
        false
      end

      def matches?(subject)
        @catalog = subject.call
        @resource = @catalog.resource(@type, @title)
        return false unless @resource

        Native.cover(@catalog.handle, @resource.number)
        @complaints = count_complaints + parameter_complaints + relation_complaints
        @complaints.empty?
      end

      def description
        relation = RELATIONS.keys.reverse.find { |each| @relations.key?(each) }
        parts = relation ? @relations[relation] : parameter_descriptions
        return "contain #{reference}" if parts.empty?

        list = parts.one? ? parts.first : "#{parts[0..-2].join(', ')} and #{parts.last}"
        "contain #{reference} #{relation ? "that #{RELATIONS[relation]}" : 'with'} #{list}"
      end

      def failure_message
        wanted = "expected that the catalogue would contain #{reference}"
        return wanted + Native.nearest_resource(@catalog.handle, @type, @title.to_s) unless @resource

        "#{wanted} with #{@complaints.join("\n  and with ")}#{declaration}"
      end

      def failure_message_when_negated
        "expected that the catalogue would not #{description}#{declaration}"
      end

      private

      def reference
        "#{@type}[#{@title}]"
      end

      def parameter_descriptions
        [*("exactly #{@count} parameters" if @count), *@checks.map(&:description)]
      end

      def declaration
        @resource.file ? "\n#{@resource.ref} is declared at #{@resource.file}:#{@resource.line}" : ''
      end

      # The name counts only if it is asked about.
      def name_counts?
        @checks.any? { |check| check.wanted && check.name == @resource.namevar }
      end

      def count_complaints
        return [] unless @count

        names = @resource.attributes.keys
        names.delete(@resource.namevar) unless name_counts?
        return [] if names.size == @count

        ["exactly #{@count} parameters but the catalogue contains #{names.size}: #{names.join(', ')}"]
      end

      def parameter_complaints
        attributes = @resource.attributes
        attributes.delete(@resource.namevar) unless name_counts?
        failed = @checks.reject { |check| check.passes?(attributes[check.name]) }
        failed.map { |check| check.complaint(attributes[check.name]) }
      end

      def relation_complaints
        @relations.flat_map do |relation, others|
          missing = others.reject { |other| Native.related?(@catalog.handle, @resource.number, relation, other.to_s) }
          missing.map { |other| "a relationship that #{RELATIONS[relation]} #{other}" }
        end
      end
    end
  end
end
