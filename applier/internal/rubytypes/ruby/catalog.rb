# frozen_string_literal: true

module Puppet
  # What a type can ask of the run.
  class Resource
    # All resources of the run: Ruby's own, and a Mirror for each of the others.
    class Catalog
      def initialize
        @by_ref = {}
        @by_key = {}
        @refs = []
      end

      def add_resource(*resources)
        resources.each do |resource|
          resource.catalog = self
          @by_ref[resource.ref] = resource
          add_key(resource) if resource.isomorphic? && resource.uniqueness_key.any?
        end
      end

      def alias(resource, name)
        @by_ref["#{resource.type.to_s.capitalize}[#{name}]"] ||= resource
      end

      def resource(type, title = nil)
        type, title = Resource.type_and_title(type.is_a?(Resource) ? type.ref : type, title)
        ref = "#{type}[#{title}]"
        @by_ref[ref] || by_key(type, title) || reflect(Pullet::Side.ask('find', ref))
      end

      def resources
        @refs.concat(Pullet::Side.ask('refs', @refs.size))
        @refs.filter_map { |ref| @by_ref[ref] || reflect(ref) } | @by_ref.values
      end
      alias vertices resources

      def resource_refs
        resources.map(&:ref) | @by_ref.keys
      end

      def resource_keys
        resource_refs.map { |ref| Resource.type_and_title(ref, nil) }
      end

      def container_of(resource)
        reflect(Pullet::Side.ask('container', resource.ref))
      end

      %w[name version environment classes tags].each do |detail|
        define_method(detail) { Pullet::Side.ask('catalog')[detail] }
      end

      def environment_instance
        Puppet.lookup(:current_environment)
      end

      def host_config?
        true
      end
      alias host_config host_config?

      %i[relationship_graph apply add_edge adjacent edges dependents dependencies remove_resource].each do |method|
        define_method(method) { |*| __refuse__("the method Puppet::Resource::Catalog##{method}") }
      end

      private

      def add_key(resource)
        key = [resource.type.to_s.capitalize, *resource.uniqueness_key]
        other = (@by_key[key] ||= resource)
        return if other.equal?(resource)

        raise ArgumentError, "Cannot alias #{resource.ref} to #{key.drop(1).inspect}; " \
                             "resource #{key.inspect} already declared"
      end

      # Finds a resource whose namevars are those that a title stands for.
      def by_key(type, title)
        kind = Puppet::Type::TYPES[type.downcase.to_sym]
        names = Pullet.parse_title(kind.title_patterns, title.to_s) if kind && !Pullet.core?(kind.name)
        @by_key[[type, *names.values_at(*kind.key_attributes.sort)]] if names
      end

      # One of Ruby's own that has not been made yet is not there.
      def reflect(ref)
        return if ref.nil?

        @by_ref.fetch(ref) do
          @by_ref[ref] = Pullet::Mirror.new(*Resource.type_and_title(ref, nil)) unless Pullet::Side.ask('own', ref)
        end
      end
    end

    # Reads resources from the system, by "type/title".
    module Finder
      def self.find(key)
        type, title = key.split('/', 2)
        Puppet::Type.type(type).new(name: title).to_resource
      end

      def self.search(key, *)
        Puppet::Type.type(key.split('/').first).instances.map(&:to_resource)
      end
    end

    def self.indirection
      Finder
    end
  end
end
