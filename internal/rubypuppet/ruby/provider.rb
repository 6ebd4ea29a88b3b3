# frozen_string_literal: true

require 'pullet/provider/defaulting'
require 'pullet/provider/commands'

module Puppet
  # Reads and changes the system for one resource. Each provider of a type is a subclass.
  class Provider
    # What a provider and its class may be asked about features. The type adds NAME? for each of its own.
    module Featured
      def has_features(*names)
        (@declared_features ||= []).concat(names.flatten.map(&:to_sym))
      end
      alias has_feature has_features

      def feature?(name)
        respond_to?("#{name}?") && send("#{name}?") ? true : false
      end

      def satisfies?(*names)
        names.flatten.all? { |name| feature?(name) }
      end
    end

    [Util, Util::Logging, Util::Warnings, Executing].each do |shared|
      include shared
      extend shared
    end
    include Comparable
    include Util::Errors
    extend Util::Docs
    extend Confiner
    extend Defaulting
    extend Commands

    Pullet.autoload(self, 'ParsedFile', 'provider/parsed_file')
    Pullet.autoload(self, 'Package', 'provider/package')
    Pullet.lacks(self, 'AixObject Exec Ldap NameService NetworkDevice')

    class << self
      attr_accessor :name, :resource_type
      attr_writer :source

      def initvars; end

      def source
        @source || name
      end

      def declared_feature?(name)
        @declared_features&.include?(name)
      end

      def supports_parameter?(attribute)
        found = attribute.is_a?(Class) ? attribute : resource_type.attrclass(attribute)
        raise DevError, "'#{attribute}' is not a valid parameter for #{resource_type.name}" unless found

        found.required_features.nil? || satisfies?(found.required_features)
      end

      def instances
        raise DevError, "To support listing resources of this type the '#{name}' provider needs to implement " \
                        "an 'instances' class method returning the current set of resources."
      end

      def mk_resource_methods
        (resource_type.validproperties + resource_type.parameters - [:name]).each do |attribute|
          define_method(attribute) { @property_hash[attribute].nil? ? :absent : @property_hash[attribute] }
          define_method("#{attribute}=") { |value| @property_hash[attribute] = value }
        end
      end
    end

    attr_accessor :resource

    # A provider is made for a resource, or from the Hash of what was found on the system.
    def initialize(origin = nil)
      @property_hash = origin.is_a?(Hash) ? origin : {}
      @resource = origin unless origin.is_a?(Hash)
    end

    def name
      @property_hash[:name] || resource&.name or
        raise DevError, "No resource and no name in property hash in #{self.class.name} instance"
    end

    def get(attribute)
      @property_hash[attribute.to_sym] || :absent
    end

    def set(values)
      values.each { |attribute, value| @property_hash[attribute.to_sym] = value }
    end

    def command(name)
      self.class.command(name)
    end

    def clear
      @resource = nil
    end

    def <=>(other)
      self.class.name <=> other.class.name if other.is_a?(Provider)
    end

    def to_s
      "#{@resource}(provider=#{self.class.name})"
    end

    def inspect
      to_s
    end
  end
end
