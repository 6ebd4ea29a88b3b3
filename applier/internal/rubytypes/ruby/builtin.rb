# frozen_string_literal: true

# What a session has on the built-in interpreter. Go adds Pullet.ask, and replaces the ways to load a provider.
module Pullet
  Facter.singleton_class.prepend(Facts)

  # What differs from the worker.
  module Side
    class << self
      def ask(question, *arguments)
        Pullet.ask(question, Pullet.plain(arguments))
      end

      def catalog
        @catalog ||= Puppet::Resource::Catalog.new
      end

      def decode(data)
        data
      end

      # Other resources are asked for when code looks at them.
      def show(_specs); end

      def validating
        yield
      end

      # Describes a generated resource that the engine is to apply, or gives nil.
      def for_engine(resource)
        return { type: resource.type, title: resource.title, params: resource.declared } if resource.is_a?(Mirror)

        Pullet.insist_on(resource.type.to_s, resource.provider && resource.provider.class.name.to_s)
        nil
      end
    end
  end

  # The providers that could serve a type in this run.
  class Candidates
    def initialize(type, names, unnamed, all)
      @type = type
      @chosen = names.map { |name| type.provider(name) }.compact
      @chosen |= all ? plausible : [*(default || plausible)] if unnamed
    end

    # Lists the plugins that hold their code.
    def plugins
      classes = @chosen.flat_map(&:ancestors).select { |one| one < Puppet::Provider && one.resource_type }
      classes.map { |one| "puppet/provider/#{one.resource_type.name}/#{one.name}" }.uniq
    end

    # Names a library for want of which a provider is unsuitable, and says whether all are.
    def missing_library
      wants = (@chosen | plausible).map { |provider| wanted_library(provider) }
      [wants.compact.first, wants.all?]
    end

    private

    def default
      @type.defaultprovider
    end

    # Facts stay as they are, but the run may install a program or make a file.
    def plausible
      @type.provider_hash.values.select { |provider| provider.confines.select(&:on_fact?).all?(&:valid?) }
    end

    def wanted_library(provider)
      features = provider.confines.select { |confine| confine.kind == :feature }.reject(&:valid?).flat_map(&:values)
      Puppet.features.missing.values_at(*features.map(&:to_sym)).compact.first
    end
  end

  class << self
    def log(level, message, origin)
      tell(level, message, origin)
    end

    def path_of(resource)
      Side.ask('path', resource.ref) || "/#{resource.ref}"
    end

    def replace(path, content, default_mode)
      Side.ask('replace', File.expand_path(path), content, default_mode)
    end

    def back_up(path)
      Side.ask('backup', File.expand_path(path))
    end

    # Gives the result of a block that reads the system, and keeps it until something changes.
    def remember(key)
      (@remembered ||= {}).fetch(key) { @remembered[key] = yield }
    end

    def forget
      @remembered = nil
    end
  end
end
