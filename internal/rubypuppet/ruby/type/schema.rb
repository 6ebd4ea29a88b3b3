# frozen_string_literal: true

require 'pullet/type'

# Loads types for a compile, which needs only their attributes and their titles.
module Pullet
  # Stands for a part of Puppet that pullet lacks. A type that needs it while applying goes to the worker.
  module StandIn
    def const_missing(name)
      const_set(name, is_a?(Class) ? Class.new(self) : Module.new.extend(StandIn))
    end
  end
  [Puppet, Puppet::Util, Puppet::Parameter].each { |namespace| namespace.extend(StandIn) }

  class << self
    def declared_type(name)
      load_plugin("puppet/type/#{name}")
      Puppet::Type::TYPES[name.to_sym]
    end

    def load_providers(type)
      type.providify unless type.respond_to?(:type_definition) || plugins("puppet/provider/#{type.name}").empty?
    end

    def load_provider(_type, _name); end

    # The body of a type must run. Of an attribute's, all that matters here is whether it makes a namevar.
    def run_body(made, &body)
      return made.class_eval(&body) if made < Puppet::Type

      made.isnamevar if !attempt { made.class_eval(&body) } && calls?(body, :isnamevar)
    end

    # Lists each attribute's name, whether it is a property, and whether it is a namevar.
    def attributes_of(type)
      type.properties.map { |property| [property.name, true, false] } +
        type.parameters.map { |name| [name, false, type.key_attributes.include?(name)] }
    end

    # Gives nil where the title is simply the one namevar.
    def own_title_patterns(type)
      patterns = type.title_patterns
      patterns unless patterns == [[/(.*)/m, [type.key_attributes]]] && type.key_attributes.one?
    end
  end
end
