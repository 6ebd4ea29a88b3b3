# frozen_string_literal: true

require 'pullet/resource_api/definition'
require 'pullet/resource_api/context'
require 'pullet/resource_api/attributes'
require 'pullet/resource_api/resource'

module Puppet
  # Types that are declared as data, with a provider that gets and sets whole resources. Each becomes a classic type.
  module ResourceApi
    VERSION = '1.9.0'

    Pullet.lacks(self, 'Transport')

    class << self
      def register_type(schema)
        definition = TypeDefinition.new(schema)
        namespace = class_name_from_type_name(definition.name)
        Puppet::Provider.const_set(namespace, ::Module.new) unless Puppet::Provider.const_defined?(namespace, false)
        Puppet::Type.newtype(definition.name) do
          extend TypeMethods
          include ResourceMethods
          adopt(definition)
        end
      end

      def register_transport(_schema)
        __refuse__('a transport of the Resource API')
      end

      def load_provider(name)
        constant = class_name_from_type_name(name)
        Puppet::Type.type(name).provider(name)
        Puppet::Provider.const_get(constant, false).const_get(constant, false)
      rescue NameError
        raise DevError, "provider class Puppet::Provider::#{constant}::#{constant} not found " \
                        "in puppet/provider/#{name}/#{name}"
      end

      def class_name_from_type_name(name)
        name.to_s.split('_').map(&:capitalize).join
      end

      # Reports a provider's mistake as the strict setting asks.
      def complain(message, kind = DevError)
        raise kind, message if Puppet[:strict] == :error

        Puppet[:strict] == :warning ? Puppet.warning(message) : Puppet.debug(message)
      end
    end

    # A base for providers that have create, update and delete instead of set.
    class SimpleProvider
      def set(context, changes)
        raise 'SimpleProvider cannot be used with a Type that is not ensurable' unless context.type.ensurable?

        changes.each do |name, change|
          current = change.fetch(:is) { (get(context) || []).find { |found| found[:name] == name } }
          apply_change(context, name, current, change[:should])
        end
      end

      %w[create update delete].each do |action|
        define_method(action) { |*| raise "#{self.class} has not implemented `#{action}`" }
      end

      private

      def apply_change(context, title, current, wanted)
        namevars = context.type.namevars
        name = namevars.size > 1 ? namevars.to_h { |namevar| [namevar, wanted[namevar]] } : title
        case [current, wanted].map { |state| state ? state[:ensure].to_s : 'absent' }
        in ['absent', 'present'] then context.creating(title) { create(context, name, wanted) }
        in ['present', 'absent'] then context.deleting(title) { delete(context, name) }
        in ['present', _] then context.updating(title) { update(context, name, wanted) }
        else nil
        end
      end
    end
  end
end
