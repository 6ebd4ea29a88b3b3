# frozen_string_literal: true

# The classes of the types that pullet applies in Go. Modules name them, ask whether a resource is one,
# and add providers to them.
module Pullet
  # Marks a type that has the attributes of a native one, and none of its behaviour.
  module Outline; end

  class << self
    def define_native(name, schema)
      return require("pullet/type/#{name}") if %i[package service].include?(name)

      Puppet::Type.newtype(name) do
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
