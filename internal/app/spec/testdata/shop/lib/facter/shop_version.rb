# frozen_string_literal: true

Facter.add(:shop_version) do
  confine kernel: 'linux'
  setcode { Facter::Core::Execution.execute('shop --version')[/[\d.]+/] }
end
