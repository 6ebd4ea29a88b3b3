# frozen_string_literal: true

# The classes of the types that pullet applies in Go. Modules name them, ask whether a resource is one,
# and add providers to them.
module Pullet
  # Marks a type that has the attributes of a native one, and none of its behaviour.
  module Outline; end

  # For a native type, which has few of Puppet's providers here. To say that another does not exist would be wrong.
  module PartlyProvided
    def provider(name)
      super || refuse_puppets_own(name)
    end

    def validprovider?(name)
      provider_hash.key?(name.to_sym) ? super : refuse_puppets_own(name) || false
    end

    private

    def refuse_puppets_own(wanted)
      __refuse__("Puppet's #{name} provider #{wanted}") if Pullet.schema(name)[:providers].include?(wanted.to_s)
    end
  end

  # For a native type outside a fact. Ruby would choose among the few providers that it has, and name the wrong one.
  module ChosenInGo
    %i[defaultprovider providers suitableprovider].each do |method|
      define_method(method) { __refuse__("the method #{method} of the type #{name}") }
    end

    def providers_by_source
      __refuse__("listing the resources of the type #{name}")
    end

    # Such a resource is never applied here, but a module's specs make one to relate others to.
    def implied_provider
      @implied_provider ||= Pullet.best_provider(self, provider_hash.values.select(&:suitable?))
    end
  end

  class << self
    # Modules' providers come last, since they may name Puppet's own as their parents.
    def load_native(name, schema)
      define_native(name, schema)
      type = Puppet::Type::TYPES.fetch(name).extend(PartlyProvided)
      if reads_host?
        require 'pullet/host/resources'
        read_host_through(type)
      else
        type.extend(ChosenInGo)
      end
      load_providers(type) unless reads_host? && type.is_a?(Unreadable)
    end

    def define_native(name, schema)
      return require("pullet/type/#{name}") if %i[package service].include?(name)

      Puppet::Type.newtype(name, native: true) do
        extend Outline
        @isomorphic = schema[:isomorphic]
        schema[:attributes].each { |attribute| Pullet.outline_attribute(self, *attribute) }
      end
    end

    def outline_attribute(type, name, property, namevar)
      return type.providify if name == :provider
      return type.newparam(name, namevar: namevar) unless property

      type.newproperty(name, parent: name == :ensure ? Puppet::Property::Ensure : Puppet::Property)
    end
  end
end
