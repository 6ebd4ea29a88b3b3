# frozen_string_literal: true

module Puppet
  class Type
    # The types that are loaded, by name.
    TYPES = {} # rubocop:disable Style/MutableConstant

    # Makes types, and finds them on the module path.
    module Registry
      def newtype(name, options = {}, &block)
        name = name.to_s.downcase.to_sym
        made = Pullet.subclass(Puppet::Type, name, under: Puppet::Type, settings: options, &block)
        TYPES[name] = made
        Puppet::Type.define_singleton_method("new#{name}") { |*arguments| made.new(*arguments) }
        made.ensurable if made.ensurable? && !made.validproperty?(:ensure)
        Pullet.load_providers(made) unless options[:native]
        made.providify unless made.providers.empty?
        made
      end

      def type(name)
        TYPES.fetch(name) do
          name = name.to_s.downcase.to_sym
          Pullet.load_type(name) unless TYPES.key?(name) || name.to_s.include?(':')
          TYPES[name]
        end
      end

      def loadall
        Pullet.plugins('puppet/type').each { |name| type(name) }
      end

      def eachtype(&block)
        TYPES.values.each(&block)
      end

      def rmtype(name)
        TYPES.delete(name)
      end

      # Puppet has its own types loaded from the start, so code may name Puppet::Type::File at any time.
      def const_missing(constant)
        found = Puppet::Type.type(constant) if equal?(Puppet::Type)
        found or raise NameError, "uninitialized constant #{self}::#{constant}"
      end
    end
  end
end

# What makes Puppet's classes, and loads modules' files.
module Pullet
  class << self
    # Makes the class of a type, an attribute or a provider, and runs its body.
    # A setting for which the class has no writer is passed over, as in Puppet.
    def subclass(parent, name, under:, prefix: '', settings: {}, &body)
      made = Class.new(parent) { @name = name }
      constant = "#{prefix}#{name.to_s.capitalize}"
      name_class(under, constant, made) if constant.match?(/\A[A-Z]\w*\z/)
      made.initvars
      settings.each { |setting, value| made.send("#{setting}=", value) if made.respond_to?("#{setting}=") }
      run_body(made, &body) if body
      made
    end

    def run_body(made, &body)
      made.class_eval(&body)
    end

    def type?(name)
      name = name.to_s.downcase
      Puppet::Type::TYPES.key?(name.to_sym) || schema(name) || plugin_path("puppet/type/#{name}")
    end

    # A module cannot replace one of Puppet's own types. Its Ruby is used for any other, native or not.
    def load_type(name)
      native = schema(name)
      return if !(native && native[:core]) && load_plugin("puppet/type/#{name}")
      return unless native

      require 'pullet/type/native'
      load_native(name, native)
    end

    def load_providers(type)
      plugins("puppet/provider/#{type.name}").each { |name| load_provider(type, name) }
    end

    def load_provider(type, name)
      load_plugin("puppet/provider/#{type.name}/#{name}")
    end
  end
end
