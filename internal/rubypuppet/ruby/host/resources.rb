# frozen_string_literal: true

# What a fact may learn of the host through Puppet's own types.
module Pullet
  # For a type that only Go can read. Ruby's outline of it would say that nothing exists.
  module Unreadable
    def instances
      __refuse__("listing the resources of the type #{name}, in a fact,")
    end

    def provider(_name)
      defaultprovider
    end

    def defaultprovider
      __refuse__("a provider of the type #{name}, in a fact,")
    end

    def new(*)
      __refuse__("reading a resource of the type #{name}, in a fact,")
    end
  end

  # Services can be read one by one, where systemd runs.
  module SystemdOnly
    def instances
      __refuse__('listing services, in a fact,')
    end

    def defaultprovider
      File.directory?('/run/systemd/system') ? super : __refuse__('a service without systemd, in a fact,')
    end
  end

  # Puppet::Resource.indirection. A key is a type, and then a slash and a name.
  class ResourceFinder
    def find(key)
      type, name = key.split('/', 2)
      type_of(type).new(name: name).to_resource
    end

    def search(key)
      type, name = key.split('/', 2)
      __refuse__('searching for resources by name') unless name.to_s.empty?
      type_of(type).instances.map(&:to_resource).sort_by(&:title)
    end

    def method_missing(name, *)
      __refuse__("the method #{name} of Puppet::Resource.indirection")
    end

    def respond_to_missing?(name, _private)
      !name.start_with?('to_') && method_missing(name)
    end

    private

    def type_of(name)
      Puppet::Type.type(name) or raise Puppet::Error, "Could not find type #{name}"
    end
  end

  def self.read_host_through(type)
    case type.name
    when :package then require 'pullet/host/packages'
    when :service then type.extend(SystemdOnly)
    else type.extend(Unreadable)
    end
  end
end
