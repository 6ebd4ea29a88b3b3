# frozen_string_literal: true

module FileUtils
  # Modes and owners, as numbers or as chmod and chown spell them.
  module Mode
    WHO = { 'u' => 0o4700, 'g' => 0o2070, 'o' => 0o1007, 'a' => 0o7777 }.freeze
    WHAT = { 'r' => 0o444, 'w' => 0o222, 'x' => 0o111, 's' => 0o6000, 't' => 0o1000 }.freeze
    SHIFT = { 'u' => 6, 'g' => 3, 'o' => 0 }.freeze

    module_function

    def set(mode, path)
      __refuse__("a #{mode.class} as a mode") unless mode.is_a?(String) || mode.is_a?(Integer)
      return if File.symlink?(path) # Linux keeps no mode for one

      File.chmod(mode.is_a?(String) ? symbolic(mode, File.stat(path)) : mode, path)
    end

    def symbolic(text, stat)
      text.split(',').reduce(stat.mode & 0o7777) do |mode, clause|
        who, *steps = clause.split(/(?=[=+-])/)
        steps.unshift(who) && who = 'a' if who.match?(/\A[=+-]/)
        raise ArgumentError, "invalid file mode: #{text}" if steps.empty?

        steps.reduce(mode) { |current, step| apply(current, step, mask(who), stat.directory?) }
      end
    end

    def mask(who)
      who.chars.reduce(0) do |bits, letter|
        bits | WHO.fetch(letter) { raise ArgumentError, "invalid `who' symbol in file mode: #{letter}" }
      end
    end

    def apply(mode, step, mask, folder)
      bits = step[1..].chars.reduce(0) { |all, letter| all | permission(letter, mode, folder) } & mask
      { '=' => (mode & ~mask) | bits, '+' => mode | bits, '-' => mode & ~bits }.fetch(step[0])
    end

    def permission(letter, mode, folder)
      return folder ? 0o111 : 0 if letter == 'X'
      return ((mode >> SHIFT[letter]) & 7) * 0o111 if SHIFT.key?(letter)

      WHAT.fetch(letter) { raise ArgumentError, "invalid `perm' symbol in file mode: #{letter}" }
    end

    def ids(user, group)
      [id(user) { Etc.getpwnam(user).uid }, id(group) { Etc.getgrnam(group).gid }]
    end

    def id(name)
      return name if name.nil? || name.is_a?(Integer)

      __refuse__("a #{name.class} as an owner") unless name.is_a?(String)
      name.match?(/\A\d+\z/) ? name.to_i : yield
    end
  end
end
