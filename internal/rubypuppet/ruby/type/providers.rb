# frozen_string_literal: true

module Puppet
  class Type
    # The providers of a type, and the choice among them.
    module Providers
      attr_writer :defaultprovider

      def provide(name, options = {}, &block)
        name = name.to_s.downcase.to_sym
        unprovide(name)
        providify
        made = new_provider(name, options.merge(resource_type: options[:resource_type] || self))
        Pullet.run_body(made, &block) if block
        provider_hash[name] = made
      end

      def unprovide(name)
        @defaultprovider = nil if @defaultprovider&.name == name
        provider_hash.delete(name)
      end

      def provider_hash
        @provider_hash ||= {}
      end

      def providers
        provider_hash.keys
      end

      def provider(name)
        name = name.to_sym
        Pullet.load_provider(self, name) unless provider_hash.key?(name)
        provider_hash[name]
      end

      def validprovider?(name)
        provider_hash[name.to_sym]&.suitable? || false
      end

      def suitableprovider
        provider_hash.values.select(&:suitable?)
      end

      # That there is none is not remembered, as the run may yet install what one needs.
      def defaultprovider
        @defaultprovider ||= Pullet.best_provider(self, suitableprovider)
      end

      # The provider of a resource that names none.
      def implied_provider
        defaultprovider
      end

      # Providers that read the same source would list the same instances.
      def providers_by_source
        [defaultprovider, *suitableprovider].compact.uniq(&:source)
      end

      def instances
        found = providers_by_source.flat_map(&:instances).compact
        raise DevError, "#{name} has no providers and has not overridden 'instances'" if provider_hash.empty?

        by_title = found.group_by { |one| one.respond_to?(:title) ? one.title : one.name }
        by_title.map { |title, (first)| instance_for(first, title) }
      end

      def providify
        newparam(:provider, parent: ProviderChoice) unless paramclass(:provider)
      end

      private

      def instance_for(found, title)
        new(name: found.name, provider: found, title: title).tap do |resource|
          properties.each { |property| resource.newattr(property) }
        end
      end

      def new_provider(name, settings)
        parent = parent_provider(name, settings.delete(:parent))
        made = Pullet.subclass(parent, name, under: self, prefix: 'Provider', settings: settings)
        made.include(feature_module).extend(feature_module)
      end

      def parent_provider(name, parent)
        return parent || Puppet::Provider if parent.nil? || parent.is_a?(Class)

        found = provider(parent)
        __refuse__("Puppet's #{self.name} provider #{parent}, as a parent,") if !found && Pullet.schema(self.name)
        found or raise DevError, "Could not find parent provider #{parent} of #{name}"
      end
    end

    # The provider parameter. Its value is a name, or a provider that has been made already.
    class ProviderChoice < Puppet::Parameter
      def default
        @resource.class.implied_provider&.name
      end

      def unsafe_validate(choice)
        wanted = name_of(choice)
        raise ArgumentError, "Invalid #{@resource.type} provider '#{wanted}'" unless @resource.class.provider(wanted)
      end

      def unsafe_munge(choice)
        @resource.provider = choice.is_a?(Array) ? choice.first : choice
        name_of(choice)
      end

      private

      def name_of(choice)
        choice = choice.first if choice.is_a?(Array)
        choice.is_a?(Puppet::Provider) ? choice.class.name : choice.to_sym
      end
    end

    # The abilities that only some providers of a type have.
    module Features
      Feature = Struct.new(:name, :docs, :needs)

      def feature(name, docs, options = {})
        @features ||= {}
        raise DevError, "Feature #{name} is already defined" if @features.key?(name.to_sym)

        @features[name.to_sym] = Feature.new(name.to_sym, docs, options[:methods])
      end

      def features
        (@features || {}).keys
      end

      def provider_feature(name)
        @features && @features[name]
      end

      # Gives the module that lets a provider, and its class, answer NAME? for each feature.
      def feature_module
        all = (@features || {}).values
        @feature_module ||= ::Module.new do
          include Puppet::Provider::Featured
          define_method(:features) { all.map(&:name).select { |name| feature?(name) }.sort }
          all.each { |feature| define_method("#{feature.name}?") { Pullet.offers?(self, feature) } }
        end
      end
    end

    # A resource's side of its provider.
    module Provided
      attr_reader :provider

      def provider=(choice)
        if choice.is_a?(Puppet::Provider)
          @provider = choice
          choice.resource = self
        else
          chosen = self.class.provider(choice) or raise ArgumentError, "Could not find #{choice} provider of #{type}"
          @provider = chosen.new(self)
        end
      end

      def suitable?
        return true unless self.class.paramclass(:provider)

        default = self.class.implied_provider unless provider
        self.provider = default.name if default
        provider ? provider.class.suitable? : false
      end

      def flush
        provider.flush if provider.respond_to?(:flush)
      end
    end
  end
end

# The choice of providers.
module Pullet
  class << self
    # Of the suitable providers, the one whose defaultfor matches most closely; failing that, the most derived.
    def best_provider(type, suitable)
      preferred = suitable.select(&:default?)
      choose_provider(type, (preferred.empty? ? suitable : preferred).group_by(&:specificity).max&.last)
    end

    def choose_provider(type, equals)
      if equals && equals.size > 1
        names = equals.map(&:name)
        Puppet.warning("Found multiple default providers for #{type.name}: #{names.join(', ')}; using #{names.first}")
      end
      equals&.first
    end

    # A provider has a feature if it says so, or has all of the feature's methods.
    def offers?(provider, feature)
      whole_class = provider.is_a?(Class)
      return true if (whole_class ? provider : provider.class).declared_feature?(feature.name)

      feature.needs&.all? { |method| provider.send(whole_class ? :public_method_defined? : :respond_to?, method) }
    end
  end
end
