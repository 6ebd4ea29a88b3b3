# frozen_string_literal: true

module Puppet
  class Type
    # The attributes that every type has, by name.
    METAPARAMETERS = {} # rubocop:disable Style/MutableConstant

    # How the body of a type declares its attributes.
    module Declaring
      def newparam(name, options = {}, &block)
        made = new_parameter(name.to_sym, 'Parameter', options, &block)
        made.isnamevar if options[:namevar]
        @parameters << (@paramhash[made.name] = made)
        made
      end

      def newmetaparam(name, options = {}, &block)
        made = new_parameter(name.to_sym, 'MetaParam', options, &block)
        made.metaparam = true
        METAPARAMETERS[made.name] = made
      end

      def newproperty(name, options = {}, &block)
        name = name.to_s.downcase.to_sym
        raise DevError, "Class #{self.name} already has a property named #{name}" if @validproperties.key?(name)

        made = Pullet.subclass(options[:parent] || Puppet::Property, name, under: self, settings: options, &block)
        made.define_method(:retrieve) { provider.send(options[:retrieve]) } if options[:retrieve]
        add_property(made)
      end

      def ensurable(&block)
        newproperty(:ensure, parent: Puppet::Property::Ensure, &(block || proc { defaultvalues }))
      end

      def ensurable?
        %i[exists? create destroy].all? { |method| public_method_defined?(method) }
      end

      private

      def add_property(made)
        made.name == :ensure ? @properties.unshift(made) : @properties.push(made)
        @validproperties[made.name] = made
      end

      def new_parameter(name, prefix, options, &block)
        parent = options[:parent] || Puppet::Parameter
        settings = options[:attributes] || {}
        made = Pullet.subclass(parent, name.downcase, under: self, prefix: prefix, settings: settings, &block)
        made.required_features = options[:required_features] if options[:required_features]
        define_method("#{name}?") { true if [true, :true].include?(self[name]) } if options[:boolean]
        made
      end
    end

    # What a type knows of its attributes.
    module Attributes
      attr_reader :properties

      def attrclass(name)
        @validproperties[name] || @paramhash[name] || METAPARAMETERS[name]
      end

      def attrtype(name)
        { property: @validproperties, param: @paramhash, meta: METAPARAMETERS }.find { |_, all| all[name] }&.first
      end

      # Lists the attributes in the order in which they are set, so that each may read those before it.
      def allattrs
        key_attributes | (parameters & [:provider]) | @properties.map(&:name) | parameters | metaparams
      end

      def parameters
        @paramhash ? @paramhash.keys : []
      end

      def validproperties
        @validproperties.keys
      end

      def metaparams
        METAPARAMETERS.keys
      end

      def eachmetaparam(&block)
        metaparams.each(&block)
      end

      def paramclass(name)
        @paramhash[name]
      end

      def propertybyname(name)
        @validproperties[name]
      end

      def metaparamclass(name)
        METAPARAMETERS[name&.to_sym]
      end

      def metaparam?(name)
        METAPARAMETERS.key?(name.to_sym)
      end

      def validproperty?(name)
        @validproperties.fetch(name.to_sym, false)
      end

      def validparameter?(name)
        @paramhash.key?(name) || METAPARAMETERS.key?(name)
      end

      def validattr?(name)
        name = name.to_sym
        name == :name || !attrclass(name).nil?
      end
      alias valid_parameter? validattr?

      def key_attribute_parameters
        @parameters.select { |parameter| parameter.isnamevar? || parameter.name == :name }
      end

      def key_attributes
        @key_attributes ||= key_attribute_parameters.map(&:name)
      end

      def title_patterns
        if key_attributes.size > 1
          raise DevError, 'you must specify title patterns when there are two or more key attributes'
        end

        key_attributes.map { |name| [/(.*)/m, [[name]]] }
      end
    end
  end
end

# Titles.
module Pullet
  # Gives the attributes that the first matching pattern finds in a title, or nil.
  def self.parse_title(patterns, title)
    patterns.each do |pattern, fields|
      found = pattern.match(title) or next
      return fields.zip(found.captures).to_h { |(name, filter), text| [name, filter ? filter.call(text) : text] }
    end
    nil
  end
end
