# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The Hash that was given to register_type, checked. A provider has it as context.type.
    class TypeDefinition
      BEHAVIOURS = [nil, :namevar, :parameter, :read_only, :init_only].freeze
      FEATURES = %w[canonicalize custom_generate custom_insync remote_resource simple_get_filter supports_noop].freeze

      attr_reader :definition, :attributes

      def initialize(definition)
        raise DevError, "#{self.class} must be a Hash, not `#{definition.class}`" unless definition.is_a?(Hash)
        raise DevError, "#{self.class} must have a name" unless definition.key?(:name)

        @definition = definition
        @attributes = definition[:attributes] or raise DevError, "#{self.class} must have `attributes`"
        @data_types = @attributes.to_h { |name, options| [name, check_attribute(name, options)] }
        check_features
      end

      def name
        definition[:name]
      end

      def feature?(feature)
        Array(definition[:features]).include?(feature)
      end

      def ensurable?
        attributes.key?(:ensure)
      end

      def namevars
        with_behaviour(:namevar)
      end

      def insyncable_attributes
        with_behaviour(nil)
      end

      def with_behaviour(behaviour)
        (@by_behaviour ||= attributes.keys.group_by { |name| attributes[name][:behaviour] })[behaviour] || []
      end

      def title_patterns
        definition[:title_patterns] || []
      end

      # Lists the attributes that a declaration must have.
      def mandatory
        @mandatory ||= attributes.keys.reject { |name| @data_types[name].is_a?(Pops::Types::POptionalType) } -
                       namevars - with_behaviour(:read_only)
      end

      # Says why a value does not fit an attribute, or gives nil.
      def mismatch(attribute, value, subject)
        type = @data_types[attribute]
        return if type.nil? || type.instance?(value)

        actual = Pops::Types::TypeCalculator.infer_set(value)
        Pops::Types::TypeMismatchDescriber.singleton.describe_mismatch(subject, type, actual)
      end

      # Checks what a provider's get returned.
      def check_schema(state, heading = 'Provider returned data that does not match the Type Schema')
        unnamed = namevars.find { |namevar| state[namevar].nil? }
        raise ResourceError, "`#{name}.get` did not return a value for the `#{unnamed}` namevar attribute" if unnamed

        faults = faults_of(state)
        ResourceApi.complain("#{heading} for `#{name}[#{state[namevars.first]}]`#{faults}") unless faults.empty?
      end

      private

      def check_features
        unknown = Array(definition[:features]) - FEATURES
        Puppet.warning("Unknown feature detected: #{unknown.inspect}") if unknown.any?
      end

      def faults_of(state)
        listed('Unknown attribute', state.keys.reject { |key| key == :title || attributes.key?(key) }) +
          listed('Value type mismatch', state.filter_map { |key, value| misfit(key, value) })
      end

      def check_attribute(attribute, options)
        label = "`#{name}.#{attribute}`"
        raise DevError, "#{label} must be a Hash, not a #{options.class}" unless options.is_a?(Hash)
        raise DevError, "#{label} has no type" unless options.key?(:type)

        check_name(attribute)
        options[:behaviour] = options.delete(:behavior) if options.key?(:behavior)
        behaviour = options[:behaviour]
        raise ResourceError, "`#{behaviour}` is not a valid behaviour value" unless BEHAVIOURS.include?(behaviour)

        Pops::Types::TypeParser.singleton.parse(options[:type])
      end

      def check_name(attribute)
        reserved = %i[title provider].include?(attribute) || Puppet::Type.metaparam?(attribute)
        raise DevError, "must not define an attribute called `#{attribute.inspect}`" if reserved
      end

      def misfit(key, value)
        reason = mismatch(key, value, '') or return
        attributes[key][:sensitive] ? "#{key}: << redacted value >> #{reason}" : "#{key}: #{value} (#{reason})"
      end

      def listed(heading, items)
        items.empty? ? '' : "\n #{heading}:\n#{items.map { |item| "    * #{item}\n" }.join}"
      end
    end
  end
end
