# frozen_string_literal: true

module Puppet
  module Util
    # Users and groups, by name or by number.
    module POSIX
      module_function

      def uid(user)
        get_posix_field(:passwd, :uid, user)
      end

      def gid(group)
        get_posix_field(:group, :gid, group)
      end

      def get_posix_field(database, field, key)
        numeric = key.to_s.match?(/\A\d+\z/)
        lookups = %i[gr group].include?(database.to_sym) ? %i[getgrnam getgrgid] : %i[getpwnam getpwuid]
        (numeric ? Etc.send(lookups.last, key.to_i) : Etc.send(lookups.first, key.to_s)).send(field)
      rescue ArgumentError
        nil
      end

      def groups_of(user)
        names = []
        Etc.group { |group| names << group.name if group.mem.include?(user) }
        names
      end
    end

    # Acting as another user for a while.
    module SUIDManager
      module_function

      %i[uid euid gid egid].each { |id| define_singleton_method(id) { Process.send(id) } }

      def root?
        Process.uid.zero?
      end

      def asuser(user = nil, group = nil, &block)
        root? && (user || group) ? Pullet.as_user(user, group, &block) : yield
      end
    end
  end
end
