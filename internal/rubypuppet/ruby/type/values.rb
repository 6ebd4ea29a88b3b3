# frozen_string_literal: true

module Puppet
  class Type
    # How a resource is made from its declaration: a Puppet::Resource, or a Hash.
    module Building
      def self.included(type)
        type.define_singleton_method(:hash2resource) { |attributes| Resource.from_attributes(self, attributes) }
      end

      def initialize(declared)
        declared = self.class.hash2resource(declared) unless declared.is_a?(Resource)
        @parameters = {}
        take_origin(declared)
        @original_parameters = declared.to_hash
        # The name comes first, for messages, and then the provider, which decides what else is managed.
        self[name_var] = @original_parameters.delete(name_var) if name_var
        set_default(:provider)
        take_attributes(@original_parameters)
        validate_resource
        set_sensitive_parameters(declared.sensitive_parameters)
      end

      def validate_resource
        validate if respond_to?(:validate)
      rescue Error, ArgumentError => e
        raise adderrorcontext(ResourceError.new("Validation of #{ref} failed: #{e}"))
      end

      def set_default(name)
        attribute = self.class.attrclass(name)
        return if @parameters.key?(name) || !attribute&.method_defined?(:default)

        made = newattr(name) or return
        default = made.default
        default ? made.value = default : @parameters.delete(name)
      end

      def finish
        eachparameter { |attribute| attribute.post_compile if attribute.respond_to?(:post_compile) }
      end

      def pre_run_check; end

      protected

      def set_sensitive_parameters(names)
        names.each do |name|
          next @parameters[name].sensitive = true if property(name)
          next unless @parameters[name]

          warning("Unable to mark '#{name}' as sensitive: #{name} is a parameter and not a property, " \
                  'and cannot be automatically redacted.')
        end
        @parameters.each_value { |one| one.sensitive ||= one.is_sensitive if one.respond_to?(:is_sensitive) }
      end

      private

      def take_origin(declared)
        self.title = declared.title
        @file = declared.file
        @line = declared.line
        @catalog = declared.catalog || @catalog
        @exported = declared.exported
        merge_tags_from(declared)
      end

      # Defaults come last, so that each can read all that was declared.
      def take_attributes(given)
        named, unnamed = (self.class.allattrs | given.keys).partition { |name| given.key?(name) }
        named.each { |name| take_attribute(name, given[name]) }
        unnamed.each { |name| set_default(name) }
      end

      def take_attribute(name, value)
        self[name] = value
      rescue ArgumentError, Error, TypeError
        raise
      rescue StandardError => e
        raise DevError, "Could not set #{name} on #{type}: #{e}"
      end
    end

    # Reading and setting the attributes of a resource.
    module Values
      def [](name)
        name = name.to_sym
        self.fail("Invalid parameter #{name}(#{name.inspect})") unless self.class.validattr?(name)
        @parameters[(name == :name && name_var) || name]&.value
      end

      def []=(name, value)
        name = name.to_sym
        self.fail("no parameter named '#{name}'") unless self.class.validattr?(name)
        name = name_var if name == :name && name_var
        raise Error, "Got nil value for #{name}" if value.nil?

        assign_attribute(newattr(name), value)
      end

      # Gives the object of an attribute, or nil if the provider lacks a feature that it needs.
      def newattr(name)
        name = name.name if name.is_a?(Class)
        attribute = self.class.attrclass(name)
        raise Error, "Resource type #{type} does not support parameter #{name}" unless attribute
        return @parameters[name] ||= attribute.new(resource: self) if supported?(attribute)

        debug("Provider #{provider.class.name} lacks a feature; not managing attribute #{name}")
        nil
      end

      def delete(name)
        @parameters.delete(name.to_sym) or raise DevError, "Undefined attribute '#{name}' in #{self}"
      end

      def name_var
        keys = self.class.key_attributes
        keys.size == 1 && keys.first
      end

      def uniqueness_key
        self.class.key_attributes.sort.map { |name| self[name] }
      end

      def parameter(name)
        @parameters[name.to_sym]
      end

      def property(name)
        found = parameter(name)
        found if found.is_a?(Puppet::Property)
      end

      def propertydefined?(name)
        @parameters.key?(name.to_sym)
      end

      def value(name)
        parameter(name)&.value
      end

      def should(name)
        property(name)&.should
      end

      def parameters
        @parameters.dup
      end

      def properties
        self.class.properties.filter_map { |property| @parameters[property.name] }
      end

      def parameters_with_value
        @parameters.values_at(*self.class.allattrs).compact
      end

      def eachproperty(&block)
        properties.each(&block)
      end

      def eachparameter(&block)
        parameters_with_value.each(&block)
      end

      def to_hash
        @parameters.transform_values(&:value)
      end

      def copy_metaparams(attributes)
        attributes.each { |name, one| self[name] = one.value if one.metaparam? && name != :alias }
        nil
      end

      private

      def supported?(attribute)
        !attribute.required_features || !provider || provider.class.supports_parameter?(attribute)
      end

      def assign_attribute(attribute, value)
        attribute&.value = value
      rescue Error, ArgumentError => e
        raise adderrorcontext(ResourceError.new("Parameter #{attribute.name} failed on #{ref}: #{e}"))
      end
    end
  end
end
