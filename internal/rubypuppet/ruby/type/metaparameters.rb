# frozen_string_literal: true

module Puppet
  # The engine acts on metaparameters. They are here so that a type can read and set them.
  class Type
    # A metaparameter that holds references.
    class RelationshipMetaparam < Puppet::Parameter
      def munge(references)
        [references].flatten.compact.map { |one| one.is_a?(Resource) ? one : Resource.new(one) }
      end
    end

    newmetaparam(:noop) do
      newvalues(:true, :false)
      munge { |value| @resource.noop = value.to_s == 'true' }
    end

    newmetaparam(:schedule)

    newmetaparam(:audit) do
      munge do |names|
        all = @resource.class.validproperties
        audited = Array(names).map(&:to_sym)
        (audited == [:all] ? all : audited & all).each { |name| @resource.newattr(name) }
      end
    end

    newmetaparam(:loglevel) do
      newvalues(*Util::Log.levels)
      aliasvalue(:verbose, :info)
      defaultto :notice
    end

    newmetaparam(:alias) do
      munge { |names| [names].flatten.each { |name| @resource.catalog&.alias(@resource, name) } }
    end

    newmetaparam(:tag) do
      munge { |names| [names].flatten.each { |name| @resource.tag(name) } }
    end

    %i[require subscribe before notify].each { |relation| newmetaparam(relation, parent: RelationshipMetaparam) }

    newmetaparam(:stage)
  end
end
