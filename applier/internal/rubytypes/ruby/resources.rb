# frozen_string_literal: true

# Purges a type that Ruby applies. Go purges the native ones.
Puppet::Type.newtype(:resources) do
  newparam(:name)
  newparam(:unless_system_user)
  newparam(:unless_uid)
  newparam(:purge, parent: Puppet::Parameter::Boolean) do
    validate do |value|
      ensurable = Puppet::Type.type(@resource[:name]).validproperty?(:ensure)
      raise ArgumentError, "Purging is only supported on types that accept 'ensure'" if munge(value) && !ensurable
    end
  end

  define_method(:generate) do
    strays = self[:purge] ? Puppet::Type.type(self[:name]).instances.reject { |found| catalog.resource(found.ref) } : []
    strays.each do |stray|
      stray[:ensure] = :absent
      stray.copy_metaparams(@parameters)
      stray.purging
    end
  end
end
