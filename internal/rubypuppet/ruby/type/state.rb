# frozen_string_literal: true

module Puppet
  class Type
    # What a resource is on the system, and what is to become of it.
    module State
      # Reads each managed property. Nothing more is asked about a resource that is absent.
      def retrieve
        prepare_to_retrieve
        Resource.new(self.class, title).tap do |state|
          state[:name] = self[:name] unless self[:name] == title
          currentpropvalues.each { |property, value| state[property.name] = value }
        end
      end

      def add_property_parameter(name)
        self.class.validproperty?(name) && !propertydefined?(name) && !newattr(name).nil?
      end

      def currentpropvalues
        absent = false
        properties.to_h do |property|
          value = absent ? :absent : property.retrieve
          absent ||= property.name == :ensure && value == :absent
          [property, value]
        end
      end

      def retrieve_resource
        state = retrieve
        state.is_a?(Hash) ? Resource.new(self.class, title, parameters: state) : state
      end

      def to_resource
        retrieve_resource.tap do |state|
          @parameters.each do |name, attribute|
            implied = attribute.is_a?(Puppet::Property) || (attribute.isnamevar? && attribute.value == title)
            state[name] = attribute.value unless implied
          end
        end
      end

      def present?(current)
        current[:ensure] != :absent
      end

      def managed?
        @managed ||= properties.any? { |property| property.should && !property.class.unmanaged }
      end

      def deleting?
        should(:ensure) == :absent
      end

      def purging
        @purging = true
      end

      def purging?
        @purging || false
      end

      def noop?
        @noop.nil? ? Puppet[:noop] : @noop
      end

      def noop
        noop?
      end

      def isomorphic?
        self.class.isomorphic?
      end

      def self_refresh?
        self.class.self_refresh
      end

      private

      def prepare_to_retrieve
        unsuitable = provider.is_a?(Puppet::Provider) && !provider.class.suitable?
        self.fail("Provider #{provider.class.name} is not functional on this host") if unsuitable
        add_property_parameter(:ensure) if self.class.needs_ensure_retrieved
      end
    end
  end
end
