# frozen_string_literal: true

module Puppet
  # An attribute that is compared with the system, and set there when it differs.
  class Property < Parameter
    # What the block of newproperty may say, besides what a parameter's may.
    module Declaration
      attr_accessor :unmanaged
      attr_writer :idempotent

      def idempotent
        @idempotent != false
      end

      def array_matching
        @array_matching || :first
      end

      def array_matching=(mode)
        @array_matching = mode.to_sym
        return if %i[first all].include?(@array_matching)

        raise ArgumentError, "Supported values for Property#array_matching are 'first' and 'all'"
      end

      def newvalue(name, options = {}, &block)
        value_collection.newvalue(name, options, &block).tap do |value|
          define_method(value.method, &block) if value.method && block
        end
      end

      def value_name(value)
        value_collection.match?(value)&.name
      end

      def value_option(name, option)
        value_collection.value(name)&.send(option)
      end
    end
    extend Declaration

    # Whether the system has the wanted value.
    module Comparing
      def safe_insync?(current)
        @should.nil? || insync?(current)
      end

      def insync?(current)
        return true if @should.empty?
        return @should.any? { |wanted| property_matches?(current, wanted) } unless match_all?

        [@should, @should.map(&:to_s)].include?(current)
      end

      def property_matches?(current, wanted)
        [wanted, wanted.to_s].any? { |form| current == form }
      end

      def match_all?
        self.class.array_matching == :all
      end
    end
    include Comparing

    # How a change reads in the log.
    module Wording
      def is_to_s(value)
        self.class.format_value_for_display(value)
      end

      def should_to_s(value)
        self.class.format_value_for_display(value)
      end

      def change_to_s(current, wanted)
        return "defined '#{name}' as #{should_to_s(wanted)}" if current == :absent
        return "undefined '#{name}' from #{is_to_s(current)}" if [:absent, [:absent]].include?(wanted)

        "#{name} changed #{is_to_s(current)} to #{should_to_s(wanted)}"
      end
    end
    include Wording

    attr_reader :shouldorig
    attr_writer :noop

    def should
      return unless @should

      match_all? ? @should.map { |value| unmunge(value) } : unmunge(@should.first)
    end

    def should=(values)
      @shouldorig = values.is_a?(Array) ? values : [values]
      @shouldorig.each { |value| validate(value) }
      @should = @shouldorig.map { |value| munge(value) }
    end

    def value
      should
    end

    def value=(values)
      self.should = values
    end

    def insync_values?(wanted, current)
      own = @should
      @should = wanted
      insync?(current)
    ensure
      @should = own
    end

    def idempotent?
      self.class.idempotent
    end

    def unsafe_validate(value)
      super
      validate_features_per_value(value)
    end

    def validate_features_per_value(value)
      needed = Array(self.class.value_collection.match?(value)&.required_features)
      return if needed.empty? || provider.satisfies?(needed)

      raise ArgumentError, "Provider #{provider.class.name} must have features '#{needed.join(', ')}' " \
                           "to set '#{name}' to '#{value}'"
    end

    def retrieve
      provider.send(self.class.name)
    end

    def sync
      devfail('Got a nil value for should') unless should
      set(should)
    end

    # A value's own block or method sets it, if it has one, and else the provider.
    def set(value)
      allowed = self.class.value_collection.value(self.class.value_name(value))
      return call_setter(allowed.method, value) if allowed&.method && respond_to?(allowed.method)

      allowed&.block ? instance_eval(&allowed.block) : call_provider(value)
    end

    def call_provider(value)
      setter = "#{self.class.name}="
      self.fail("#{name} cannot handle values of type #{value.inspect}") unless provider
      unless provider.respond_to?(setter)
        self.fail("The #{provider.class.name} provider can not handle attribute #{name}")
      end
      provider.send(setter, value)
    end

    private

    def call_setter(method, value)
      send(method)
    rescue Error
      raise
    rescue StandardError => e
      failure = ResourceError.new("Could not set '#{value}' on #{name}: #{e}", file, line, e)
      Puppet.err(failure.message)
      raise failure
    end
  end
end

require 'pullet/property/kinds'
