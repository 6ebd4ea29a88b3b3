# frozen_string_literal: true

module RSpec
  module Puppet
    # A resource of a compiled catalog.
    class Resource
      include Enumerable

      attr_reader :number, :type, :title, :file, :line, :tags, :namevar

      def initialize(number, fields)
        @number = number
        @type, @title, @file, @line, @tags, @namevar, @exported, @declared = fields
      end

      # As Puppet keeps them, with a Sensitive value unwrapped.
      def parameters
        @parameters ||= @declared.transform_values { |value| Sensitive.real?(value) ? value.unwrap : value }
      end

      def sensitive_parameters
        @declared.select { |_, value| Sensitive.real?(value) }.keys
      end

      # With the name that the title implies, and a Sensitive value wrapped.
      def attributes
        { namevar => title }.merge(@declared)
      end

      def to_hash
        { namevar => title }.merge(parameters)
      end
      alias to_h to_hash

      def [](name)
        parameters[name.to_sym == :name && !parameters.key?(:name) ? namevar : name.to_sym]
      end

      def each(&block)
        parameters.each(&block)
      end

      def ref
        "#{type}[#{title}]"
      end
      alias to_ref ref
      alias to_s ref
      alias inspect ref

      def name
        "#{type}/#{title}"
      end

      def exported?
        @exported
      end

      def tagged?(*wanted)
        wanted.flatten.any? { |tag| tags.include?(tag.to_s.downcase) }
      end

      def method_missing(name, *)
        __refuse__("the method #{name} of a catalog's resource")
      end

      def respond_to_missing?(*)
        false
      end
    end

    # A compiled catalog. Go holds it, and a resource crosses over when it is asked for.
    class Catalog
      attr_reader :handle

      def initialize(handle)
        @handle = handle
        @resources = {}
      end

      def resource(type, title = nil)
        number = Native.find_resource(handle, title.nil? ? type.to_s : "#{type}[#{title}]")
        number && numbered(number)
      end

      def resources
        resource_keys.each_index.map { |number| numbered(number) }
      end
      alias vertices resources
      alias to_a resources

      def resource_keys
        @resource_keys ||= Native.resource_keys(handle)
      end

      def classes
        Native.classes(handle)
      end

      def call
        self
      end

      def inspect
        '#<the catalogue>'
      end

      def method_missing(name, *)
        __refuse__("the method #{name} of a catalog")
      end

      def respond_to_missing?(*)
        false
      end

      private

      def numbered(number)
        @resources[number] ||= Resource.new(number, Native.resource_fields(handle, number))
      end
    end

    # What sensitive(value) gives is a real Sensitive, with these methods besides.
    module Sensitive
      REAL = ::Puppet::Pops::Types::PSensitiveType::Sensitive

      def self.new(value)
        REAL.new(value).extend(self)
      end

      def self.real?(value)
        value.is_a?(REAL)
      end

      def inspect
        "Sensitive(#{unwrap.inspect})"
      end

      def ==(other)
        return false unless other.respond_to?(:unwrap)

        unwrap.is_a?(Regexp) ? unwrap.match?(other.unwrap) : unwrap == other.unwrap
      end
    end

    # Text that goes into a manifest as it is.
    RawString = Struct.new(:inspect) # rubocop:disable Lint/StructNewOverride
  end
end
