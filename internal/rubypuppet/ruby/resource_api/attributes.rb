# frozen_string_literal: true

module Puppet
  module ResourceApi
    # Puppet takes false for "not set", so booleans travel as these.
    BOOLEAN_WORDS = { true => :true, false => :false }.freeze

    # Checks a value against its attribute's data type.
    module Typed
      private

      def checked(value)
        return value if Pullet.deferred?(value)

        value = BOOLEAN_WORDS.key(value) if BOOLEAN_WORDS.value?(value)
        reason = @resource.type_definition.mismatch(name, value, "#{@resource.type}.#{name}")
        reason ? raise(ResourceError, reason) : value
      end
    end

    # A namevar or a parameter.
    class Parameter < Puppet::Parameter
      include Typed

      attr_reader :value
      alias rs_value value

      def value=(value)
        @value = checked(value)
      end
    end

    # An attribute that only the provider may give.
    class ReadOnlyParameter < Parameter
      def value=(value)
        raise ResourceError, "Attempting to set `#{name}` read_only attribute value to `#{value}`"
      end
    end

    # An attribute that is compared. Setting it does nothing, as the flush sets the whole resource.
    class Property < Puppet::Property
      include Typed

      def rs_value
        @should&.first
      end

      def should
        return rs_value.to_sym if name == :ensure && rs_value.is_a?(String)

        [true, false].include?(rs_value) ? BOOLEAN_WORDS[rs_value] : rs_value
      end

      def should=(value)
        @shouldorig = value
        @should = [checked(name == :ensure && !Pullet.deferred?(value) ? value.to_s : value)]
      end

      def insync?(current)
        verdict = providers_verdict if @resource.type_definition.feature?('custom_insync')
        return verdict unless verdict.nil?

        name == :ensure ? rs_value.to_s == current.to_s : super
      end

      def change_to_s(current, wanted)
        @wording || (name == TRIGGER ? 'Custom insync logic determined that this resource is out of sync' : super)
      end

      def set(_value); end

      private

      def providers_verdict
        verdict, wording = @resource.ask_provider(:insync?, name)
        unless [nil, true, false].include?(verdict)
          raise DevError, "Custom insync for #{name} returned a #{verdict.class} with a value of #{verdict.inspect} " \
                          'instead of true/false; insync? MUST return nil or the boolean true or false'
        end
        @wording = wording unless verdict.nil? || wording.to_s.empty?
        verdict
      end
    end

    # The property by which a type that has no other gets its custom insync? called.
    TRIGGER = :rsapi_custom_insync_trigger

    # The class methods of a type.
    module TypeMethods
      PARAMETERS = { namevar: Parameter, parameter: Parameter, read_only: ReadOnlyParameter }.freeze

      attr_reader :type_definition

      def adopt(definition)
        @type_definition = definition
        @doc = definition.definition[:desc] || definition.definition[:docs]
        apply_to_device if definition.feature?('remote_resource')
        if definition.feature?('custom_insync') && definition.insyncable_attributes.empty?
          add_attribute(TRIGGER, default: 'do_not_specify_in_manifest')
        end
        definition.attributes.each { |name, options| add_attribute(name, options) }
        Puppet::Type::RELATIONS.each { |relation| add_relations(:"auto#{relation}") }
      end

      def my_provider
        @my_provider ||= ResourceApi.load_provider(name).new
      end

      def context
        @context ||= PuppetContext.new(type_definition)
      end

      def title_patterns
        return [[/(.*)/m, [[type_definition.namevars.first]]]] if type_definition.title_patterns.empty?

        type_definition.title_patterns.map do |entry|
          [entry[:pattern], entry[:pattern].names.map { |field| [field.to_sym] }]
        end
      end

      def instances
        fetch([]).map do |state|
          type_definition.check_schema(state)
          title = state.fetch(:title) { build_title(type_definition, state) }
          names = title.is_a?(Hash) ? title.merge(title: title.values.join(' ')) : { title: title }
          new(names).tap { |resource| resource.cache_current_state(state) }
        end
      end

      # Calls the provider's get. Without simple_get_filter it gives everything, which is worth remembering.
      def fetch(titles)
        return my_provider.get(context, titles) if type_definition.feature?('simple_get_filter')

        Pullet.remember(self) { my_provider.get(context) }
      end

      def build_title(definition, state)
        namevars = definition.namevars
        namevars.size > 1 ? namevars.to_h { |namevar| [namevar, state[namevar]] } : state[namevars.first]
      end

      private

      def add_attribute(name, options)
        behaviour = options[:behaviour]
        parent = PARAMETERS[behaviour]
        made = parent ? newparam(name, parent: parent) : newproperty(name, parent: Property)
        made.isnamevar if behaviour == :namevar
        return if behaviour == :read_only || !options.key?(:default)

        default = BOOLEAN_WORDS.fetch(options[:default], options[:default])
        made.defaultto { Marshal.load(Marshal.dump(default)) }
      end

      # A name that starts with $ stands for the value of that attribute.
      def add_relations(relation)
        type_definition.definition.fetch(relation, {}).each do |type, names|
          send(relation, type.downcase.to_sym) do
            [names].flatten.map { |name| name.to_s.start_with?('$') ? self[name[1..]] : name }.flatten
          end
        end
      end
    end
  end
end
